/* The noise of a series of nightly runs, for the simulations. Its standard deviation is 1, without outliers.
 */
#pragma once

#include "random.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    double memory;   /* the correlation of one night with the next */
    double white;    /* the share of the variance that has no memory */
    double outliers; /* the chance of one, which is 4 to 20 deviations worse */
    double repeats;  /* the chance of one straight after another */
} NoiseKind;

static const NoiseKind noise_kinds[] = {
    { "independent" },
    { "with memory", 0.5 },
    { "with memory and outliers", 0.5, 0, 0.04, 0.04 },
    { "with bursts of outliers", 0.5, 0, 0.03, 0.4 },
    { "wandering, with outliers", 0.9, 0.44, 0.04, 0.04 },
};

#define USUAL_NOISE (&noise_kinds[2])

static inline void noise_fill(double *values, guint count, const NoiseKind *kind, GRand *random)
{
    double slow = random_normal(random);
    bool outlier = false;
    for (guint i = 0; i < count; i++) {
        slow = kind->memory * slow + sqrt(1 - kind->memory * kind->memory) * random_normal(random);
        values[i] =
            sqrt(1 - kind->white) * slow + (kind->white ? sqrt(kind->white) * random_normal(random) : 0);
        outlier = g_rand_double(random) < (outlier ? kind->repeats : kind->outliers);
        values[i] -= outlier ? g_rand_double_range(random, 4, 20) : 0;
    }
}
