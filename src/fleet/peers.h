/* Compares each case of a fleet with its peers, which are the cases of the same workload and parameters on
 * the same hardware. A larger team is also compared with the pairs. docs/acceptance.md has the rules. */
#pragma once

#include "fleet/like.h"

/* The least share of the pairs' figure that a larger team must reach. */
static inline double share_of_pairs(const Suite *suite)
{
    return suite->fleet.share_of_pairs ?: 0.4;
}

/* Fills in RESULT's peers, and the standing of each case. ALL is an array of LikeCases. It changes no
 * verdict. */
void peers_judge(Result *result, const GPtrArray *all);

/* Whether METRIC has a gate on the side to which a fault would move it. */
bool metric_has_gate_against_faults(const MetricResult *metric);

/* Whether METRIC has only a max, and does not say which direction is better. Such a metric is taken to be a
 * count of something bad, which varies too much to be compared among peers. */
bool metric_is_only_capped(const MetricResult *metric);
