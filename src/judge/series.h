/* A case's samples, by metric. */
#pragma once

#include "model/result.h"

/* Of MetricResult, in POOL, with intervals but no gates: the declared metrics, then the others that the
 * workload reported, then those of usage. */
GPtrArray *series_collect(const Case *bench_case, Pool *pool);

/* STEP's value of a metric, with its copies combined, or NaN. UNIT may be NULL. */
double series_value(const Step *step, const char *name, const char **unit);

/* How series_value combines the copies; never COMBINE_UNSTATED. */
Combine series_combination(const Step *step, const char *name);

/* The largest value among the step's copies if SIGN is 1, and the smallest if it is -1. NaN if no copy has
 * the metric. */
double series_extreme(const Step *step, const char *name, int sign);

/* Fills in METRIC's interval for each copy, if there are several, and for each part, if the parts are
 * known. */
void series_split(const Case *bench_case, MetricResult *metric, Pool *pool);

/* One slow GPU of eight would all but vanish in their sum, so a case is as good as its weakest part. */
Weakest series_weakest(const Case *bench_case, const MetricResult *metric);

static inline const double *samples_of(const MetricResult *metric)
{
    return doubles_of(metric->samples);
}
