/* Something that multiplies: a CBLAS on the CPU, or cuBLAS or our own kernel on a device. It writes each
 * product into a slot of its own, which holds NaN beforehand. */
#pragma once

#include "workloads/device/device.h"
#include "workloads/matmul/problem.h"

typedef struct {
    size_t slot, offset; /* the offset, in bytes, is at most 15 before the first byte that differs */
    bool found;
} Difference;

typedef struct Multiplier Multiplier;
struct Multiplier {
    const char *library, *kernel; /* for people; the kernel may be NULL */
    size_t slots;                 /* set by load */

    /* Makes ready for PROBLEM, until POOL, which also owns A and B, is freed. */
    bool (*load)(Multiplier *self, const Problem *problem, const void *a, const void *b, Pool *pool,
                 Error **err);
    /* Fills the first COUNT slots, or on a device queues that. */
    bool (*multiply)(Multiplier *self, size_t count, Error **err);
    bool (*read)(Multiplier *self, size_t slot, size_t offset, void *to, size_t size, Error **err);
    /* Gives the product to compare with. It lasts as long as the pool. */
    bool (*expect)(Multiplier *self, const void *product, Error **err);
    /* Compares the first COUNT slots with that, and puts NaN back where they agree. */
    bool (*compare)(Multiplier *self, size_t count, Difference *difference, Error **err);
};

/* POOL owns the result. FILE is a library to use instead of the usual ones, or NULL. */
Multiplier *multiplier_cblas(const char *file, Team *team, Pool *pool, Error **err);
Multiplier *multiplier_cublas(const char *file, Device *device, Pool *pool, Error **err);
Multiplier *multiplier_own(Device *device, Pool *pool);
