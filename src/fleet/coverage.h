/* Makes the claims about what a fleet's run has covered. Each declared figure must be compared with
 * something: a gate, a floor, a baseline, peers that agree, or the figures of the pairs. The claims also say
 * which faults the run could not have found. */
#pragma once

#include "fleet/like.h"

/* Makes the claims for each of LIKE's cases that was measured and has no complaint against it. */
void coverage_claim_figures(Result *result, const LikeCases *like);

/* For a finished run: makes the claims about workloads that have no case, and about links that no pair
 * tested. */
void coverage_claim_stages(Result *result);
