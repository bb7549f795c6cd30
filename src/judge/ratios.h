/* Ratios between cases that took turns. A machine's speed drifts, so each run is divided by the other case's
 * run in the same round, and the drift cancels. */
#pragma once

#include "model/pairing.h"

/* Of double, in POOL: ABOVE's value of METRIC over BELOW's, for each round that both have finished. It is
 * empty if they did not take turns, or if some run lacks the value. */
GArray *ratios_by_round(const Case *above, const Case *below, const char *metric, Pool *pool);

/* The median of RATIOS, with an interval that misses with CHANCE. */
Interval ratios_interval(const GArray *ratios, double chance);

/* How much worse METRIC is at RATIO, as a share of the base's figure. */
double loss_at(const MetricResult *metric, double ratio);

/* "3.25%", as claims word a loss or a threshold; in POOL. */
const char *share_text(double share, Pool *pool);

/* By how much METRIC is worse on the geometric mean of RATIOS, as a share of the base's figure. A median can
 * hold while a minority of the rounds are far worse. */
double ratios_mean_loss(const MetricResult *metric, const GArray *ratios);

/* The ratio for two cases whose figures are positive. If they did not take turns, it is the ratio of their
 * medians, with the interval that their own 95% intervals give. */
Interval ratios_between(const CaseResult *above, const CaseResult *below, const char *metric, double chance);

/* The chance with which each interval of PAIRING may miss, so that all the intervals of its run are right
 * together 95% of the time. METRICS are those of its base. */
double ratios_chance(const Pairing *pairing, const GPtrArray *metrics);
