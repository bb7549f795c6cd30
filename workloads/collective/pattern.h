/* What the ranks send, shared by the host and the kernels. Rank r holds h(r + 1) - h(r), for a hash h of the
 * element and the repetition. So the sum over any run of ranks is known at once, as h(last + 1) - h(first),
 * and h is small enough that a float adds them exactly in any order. */
#pragma once

#include "workloads/device/portable.h"

typedef struct {
    uint64_t count;      /* elements */
    uint32_t first;      /* the number of the first, offset by the repetition's salt */
    uint32_t key, until; /* the hash's odd multipliers for the first rank, and for the one after the last */
    uint32_t shift;      /* drops the bits that a sum over every rank has no room for */
} Pattern;

FUNCTION uint32_t pattern_mix(uint32_t x)
{
    x *= 0x9e3779b1U;
    return (x ^ (x >> 15)) * 0x85ebca6bU;
}

FUNCTION float pattern_value(Pattern pattern, uint32_t element)
{
    uint32_t mixed = pattern_mix(pattern.first + element);
    return (float)((int32_t)((mixed * pattern.until) >> pattern.shift) -
                   (int32_t)((mixed * pattern.key) >> pattern.shift));
}
