/* The CPU's kernels. Arrays are aligned to a cache line, and COUNT is a multiple of BLOCK. */
#pragma once

#include "workloads/common/simd.h"
#include "workloads/memory/chain.h"

/* A cached store first reads the line that it overwrites; a streaming one does not, and yet one core of some
 * CPUs is slower with it. */
typedef enum { STORES_STREAMING, STORES_CACHED, STORE_KINDS } Stores;

typedef struct {
    void (*loop[OPERATIONS][STORE_KINDS])(double *to, const double *from, const double *other, size_t count);
} MemoryLoops;

SIMD_DECLARE(MemoryLoops, memory_loops);
