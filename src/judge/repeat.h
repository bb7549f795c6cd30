/* When a case has been run often enough. docs/statistics.md and docs/paired.md have the rules. */
#pragma once

#include "model/result.h"

/* Whether the case has all the samples that its `repeat` asks for. */
bool repeat_is_complete(const Case *bench_case);

/* The same for the plan, which asks after every step. In a long series it may say no for up to 3% more runs,
 * so that the cost of asking grows no faster than the series. */
bool repeat_may_stop(const Case *bench_case);

/* Whether RATIO, from the RATIOS of METRIC over that of the base of PAIRING, is as precise as the base's
 * `repeat` asks. */
bool repeat_ratio_suffices(const Pairing *pairing, const MetricResult *metric, const GArray *ratios,
                           Interval ratio);

/* What to do about an INTERVAL from so many RUNS that has LIMIT within it, in POOL. */
const char *repeat_hint(Interval interval, long runs, double limit, Pool *pool);
