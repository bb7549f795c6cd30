/* Times one problem's product, over and over, and verifies every one. The first must pass problem_check;
 * each later one must have the very same bits, and so passes that check too. */
#pragma once

#include "workloads/common/meter.h"
#include "workloads/matmul/multiplier.h"

typedef struct {
    double settling; /* seconds of products that are verified but not scored, while a GPU heats up */
    double duration; /* of the scored ones */
    bool pulse;      /* then swing between idle and full load */
    bool overlap;    /* then find what copies from and to the host cost the products */
} Schedule;

typedef struct {
    Meter meter; /* in GFLOP/s; verifying is not timed */
    size_t products;
    double residual; /* as problem_check gives it */
    int swings;
    double overlap; /* the share of the rate that was kept beside copies */
} Measurement;

bool measure_products(Multiplier *multiplier, Device *device, const Problem *problem, Team *team,
                      Schedule schedule, Measurement *out, Error **err);
