/* In a fleet, each declared figure must be held to something: a gate, a baseline, peers that agree, or what
 * the pairs showed. This makes those claims, and says what the run could not have found. */
#pragma once

#include "fleet/like.h"

/* For each of LIKE's cases against which nothing stands yet. */
void holds_claim_figures(Result *result, const LikeCases *like);

/* For the workloads of a finished run that have no case, and the links that no pair crossed. */
void holds_claim_stages(Result *result);
