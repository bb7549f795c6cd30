/* Times one problem's product, over and over, and verifies every one. The first must pass problem_check;
 * each later one must have the very same bits, and so passes that check too. */
#pragma once

#include "workloads/common/meter.h"
#include "workloads/matmul/multiplier.h"

typedef struct {
    Meter meter; /* in GFLOP/s; verifying is not timed */
    size_t products;
    double residual; /* as problem_check gives it */
} Measurement;

bool measure_products(Multiplier *multiplier, const Problem *problem, Team *team, double duration,
                      Measurement *out, Error **err);
