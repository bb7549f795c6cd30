/* Paired runs: which cases are compared with which base, and the results. docs/paired.md has the rules. */
#pragma once

#include "model/comparison.h"

/* Gives each planned case its Pairing, if the suite's `against` applies to it. */
void pairings_form(Record *record);

/* The case that keeps the whole of PAIRING from running, or NULL. That is the base if it has failed, or any
 * case that cannot start. If the rounds went on without such a case, it would have no runs to pair with after
 * a resume. */
const Case *pairing_obstacle(const Pairing *pairing);

/* The ratio of one metric of a case to the same metric of its base. */
typedef struct {
    const CaseResult *base, *result;
    const MetricResult *metric; /* the base's */
    GArray *ratios;             /* of double: one for each round */
    Interval ratio;
    ChangeKind kind;
    bool gated;
    Verdict gate;
} Contrast;

/* The ratio past which METRIC has lost more than SHARE of its figure. */
static inline double ratio_of_loss(const MetricResult *metric, double share)
{
    return metric->better == BETTER_LOWER ? 1 + share : 1 - share;
}
