/* The part of matmul.kernel that every product goes through. */
#include "workloads/matmul/tiles.h"

typedef struct __attribute__((aligned(QUAD_BYTES))) {
    uint64_t low, high;
} Quad;

/* Puts NaN where PRODUCT equals EXPECTED. Otherwise DIFFERENCES[SLOT] gets the index of a quad that does not.
 */
KERNEL void compare(GLOBAL Quad *restrict product, GLOBAL const Quad *restrict expected, uint32_t count,
                    GLOBAL uint32_t *differences, uint32_t slot)
{
    size_t i = global_index();
    if (i >= count)
        return;
    Quad found = product[i], wanted = expected[i], nan = { ~(uint64_t)0, ~(uint64_t)0 };
    if (found.low == wanted.low && found.high == wanted.high)
        product[i] = nan;
    else
        differences[slot] = (uint32_t)i;
}
