#include "workloads/collective/loops.h"

static void fill(float *to, Pattern pattern)
{
    for (uint64_t i = 0; i < pattern.count; i++)
        to[i] = pattern_value(pattern, (uint32_t)i);
}

static uint64_t count_wrong(const float *from, Pattern pattern)
{
    uint64_t wrong = 0;
    for (uint64_t i = 0; i < pattern.count; i++)
        wrong += from[i] != pattern_value(pattern, (uint32_t)i);
    return wrong;
}

static void add(float *restrict to, const float *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

const CollectiveLoops SIMD_NAME(collective_loops) = { fill, count_wrong, add };
