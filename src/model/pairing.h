/* Comparisons within one run: which cases are held against which base, and what came of it. docs/paired.md
 * has the rules. */
#pragma once

#include "model/comparison.h"

/* Gives each planned case its Pairing, if the suite's `against` applies to it. */
void pairings_form(Record *record);

/* The member that keeps all of PAIRING from running, or NULL. That is its base if it has failed, or any case
 * that cannot start: rounds that went on without it would leave it nothing to pair with after a resume. */
const Case *pairing_obstacle(const Pairing *pairing);

/* One metric of one case, over that of its base. */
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
