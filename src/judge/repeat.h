/* When a case has been run often enough. docs/statistics.md and docs/paired.md have the rules. */
#pragma once

#include "model/result.h"

/* Whether the case has all the samples that its `repeat` asks for. */
bool repeat_is_complete(const Case *bench_case);

/* A cheaper form of repeat_is_complete for the plan, which asks after every step. In a long series it may say
 * no for up to 3% more runs, so that the cost of asking grows no faster than the series. */
bool repeat_may_stop(const Case *bench_case);

/* Whether RATIO is as precise as the `repeat` of PAIRING's base asks. RATIO summarises RATIOS, which are
 * those of METRIC in each round. */
bool repeat_ratio_suffices(const Pairing *pairing, const MetricResult *metric, const GArray *ratios,
                           Interval ratio);

/* The hint, in POOL, for an INTERVAL from that many RUNS which includes LIMIT. */
const char *repeat_hint(const RunHeader *header, Interval interval, long runs, double limit, Pool *pool);
