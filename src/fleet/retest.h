/* The suite of `seatrial run --retest`. The suspects alone would have no peers, so it carries the figures of
 * the whole fleet as a baseline. */
#pragma once

#include "model/answers.h"

/* The suite of RESULT cut down to its suspects, as a tree for suite_from_node. DIR is where the user
 * has that run. NAME_NODES is whether its engine can run on chosen nodes. */
json_t *retest_suite_tree(const Result *result, const char *dir, bool name_nodes);

/* Whether the fault of SUSPECT may show only beside the snapshots of other nodes. */
bool retest_needs_witnesses(const Suspect *suspect);

/* Whether RESULT has any node that a retest would take up. */
bool retest_has_nodes(const Result *result);

/* For a later stage of a retest: puts NODES back in the racks of the first run, and leaves out the partners
 * that have since gone out of service. For any other workload it returns NODES as they are. */
const GPtrArray *retest_fit_nodes(const Suite *suite, const Workload *workload, const GPtrArray *nodes,
                                  Pool *pool);
