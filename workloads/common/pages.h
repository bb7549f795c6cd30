/* Large arrays, taken straight from the kernel. No page exists until a thread first writes to it, and it is
 * then put on that thread's NUMA node. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

typedef enum {
    PAGES_PRIVATE, /* huge pages, where the system allows them */
    PAGES_SHARED,  /* with processes that are forked later */
} PagesKind;

/* POOL owns the result. */
void *pages_new(Pool *pool, size_t size, PagesKind kind, Error **err);
