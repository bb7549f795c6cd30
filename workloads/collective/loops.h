/* The host's loops over whole buffers. */
#pragma once

#include "workloads/collective/pattern.h"
#include "workloads/common/simd.h"

typedef struct {
    void (*fill)(float *to, Pattern pattern);
    uint64_t (*count_wrong)(const float *from, Pattern pattern);
    void (*add)(float *to, const float *from, size_t count);
} CollectiveLoops;

SIMD_DECLARE(CollectiveLoops, collective_loops);

static inline const CollectiveLoops *collective_loops(void)
{
    Simd simd = SIMD_PLAIN;
    simd_choose("auto", &simd, NULL);
    return SIMD_PICK(collective_loops, simd);
}
