/* Finds what healthy hardware gives, from the figures of like cases of which most may be faulty. Faults only
 * slow things down, so that is the best group of figures that agree. docs/acceptance.md has the rule. */
#pragma once

#include "model/result.h"

typedef struct {
    double effect; /* the least shortfall that counts, as a share */
    double slack;  /* a difference too small to mean anything, in the figure's own unit */
    bool primary;  /* any other figure may be mostly noise, and only has to keep up with the middle */
    bool of_pairs; /* a pair is as slow as its worst part, so healthy ones may be very few */
} ConsensusRules;

/* Fills in all that PEERS says of its values. A BASELINE that is not NULL takes the place of their best. */
void consensus_find(Peers *peers, const ConsensusRules *rules, const Consensus *baseline);

/* Whether VALUE is too far behind the best of PEERS for any noise to explain. */
bool consensus_is_far_behind(const Peers *peers, double value);
