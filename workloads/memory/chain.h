/* The work that is timed, arranged so that one look at the end verifies every pass.
 *
 * Two sets of numbers, the sums and the steps, live in three arrays. A copy moves the older set into the
 * spare array; a triad writes sums + 3 steps there. Either way its source becomes the spare, so the only
 * good copy of a set is the one just written, over something else: a pass that is skipped, or a bit that
 * flips, stays wrong for ever. All numbers are whole and below 2^53, so nothing is rounded. */
#pragma once

#include "workloads/device/portable.h"

#define TRIAD_FACTOR 3.0

typedef enum { COPY, TRIAD, OPERATIONS } Operation;

typedef struct {
    int sums, steps, spare; /* which array each is in */
    int last_written;
    uint64_t triads;
} Chain;

#define CHAIN_START ((Chain){ .sums = 0, .steps = 1, .spare = 2 })

typedef struct {
    int to, from, other; /* a triad's other source */
} Pass;

static inline Pass chain_next(Chain *chain, Operation operation)
{
    int *moved = operation == COPY && chain->last_written == chain->sums ? &chain->steps : &chain->sums;
    Pass pass = { chain->spare, *moved, chain->steps };
    chain->spare = pass.from;
    chain->last_written = *moved = pass.to;
    chain->triads += operation == TRIAD;
    return pass;
}

/* What an element of ARRAY, which is not the spare, should hold. Sums start just above 2^52, where the last
 * bit of a double is worth 1; steps are from 1 to 2^16, so that 10^10 triads keep the sums below 2^53. */
static inline double chain_value(const Chain *chain, int array, uint64_t index)
{
    uint64_t mixed = (index + 1) * 0x9e3779b97f4a7c15, step = (mixed >> 24 & 0xffff) + 1;
    uint64_t sum = (mixed >> 13) + chain->triads * (uint64_t)TRIAD_FACTOR * step;
    return array == chain->steps ? (double)(int64_t)step : 0x1p52 + (double)(int64_t)sum;
}

/* An element that is not what it should be. */
typedef struct {
    bool found;
    uint64_t index;
    double value, expected;
} Mismatch;

/* VALUES are the elements of ARRAY from FIRST on. chain_check leaves MISMATCH alone if all are right. */
void chain_fill(const Chain *chain, int array, uint64_t first, size_t count, double *values);
void chain_check(const Chain *chain, int array, uint64_t first, size_t count, const double *values,
                 Mismatch *mismatch);
