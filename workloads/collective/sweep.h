/* The sizes of a run, and what is measured at each. */
#pragma once

#include "workloads/collective/operation.h"

#include <stdint.h>

enum { MOST_SIZES = 200, LATENCY_ITERATIONS = 50 /* at least */ };

typedef enum { OUT_OF_PLACE, IN_PLACE, PLACES } Place;
extern const char *const place_names[PLACES];

/* Whose time counts, numbered as by nccl-tests' -a. */
typedef enum { TIME_OF_FIRST, TIME_MEAN, TIME_LEAST, TIME_MOST } Whose;

typedef struct {
    const Operation *operation;
    size_t least, most, step; /* bytes */
    long factor;              /* which replaces the step, if above 1 */
    long iterations, warmups, root, whose;
    size_t per_rank; /* bytes; unless it is 0, sweep_fit makes the one size from it */
    bool latency;    /* the smallest message goes first */
} Sweep;

/* Reads 512, 64K, 1.5M or 1GiB. Every unit is a power of 1024. */
bool size_parse(const char *text, size_t *bytes, Error **err);

/* Fills SIZES and returns how many there are, or MOST_SIZES + 1 if there are more than fit. */
int sweep_sizes(const Sweep *sweep, size_t sizes[MOST_SIZES]);

/* With per_rank, sets the size for that many RANKS, and no more than LARGEST. */
void sweep_fit(Sweep *sweep, int ranks, size_t largest);

typedef struct {
    size_t asked, bytes, count; /* bytes is what is left of asked after rounding */
    struct {
        double seconds, algbw, busbw; /* of one operation; GB/s */
        uint64_t wrong;
    } at[PLACES];
} Row;
