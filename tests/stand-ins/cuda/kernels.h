/* The kernels that the stand-in driver runs. */
#pragma once

#include <stddef.h>

typedef struct CUfunc_st {
    const char *name;
    void (*run)(size_t items, void **arguments);
} HostKernel;

/* NULL for one that is accepted but not run. */
const HostKernel *host_kernel(const char *name);
