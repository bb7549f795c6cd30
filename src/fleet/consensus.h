/* Estimates the figure of healthy hardware from the figures of peers, of which most may be faulty. Faults
 * only slow things down, so the estimate is the best group of figures that agree. docs/acceptance.md
 * describes the rule. */
#pragma once

#include "model/result.h"

typedef struct {
    double effect; /* the least shortfall that counts, as a share */
    double slack;  /* a difference too small to mean anything, in the figure's own unit */
    /* A figure that is not primary may be mostly noise, so it is compared only with the median. */
    bool primary;
    bool of_pairs; /* A pair is as slow as its worst part, so very few pairs may be healthy. */
} ConsensusRules;

/* Computes the statistics and the limit of PEERS from its values. If BASELINE is not NULL, it replaces the
 * best group. */
void consensus_find(Peers *peers, const ConsensusRules *rules, const Consensus *baseline);

/* Whether VALUE is too far behind the best of PEERS for any noise to explain. */
bool consensus_is_far_behind(const Peers *peers, double value);
