/* Makes the suite for `seatrial run --retest`. The suspects alone would have no peers, so the suite carries
 * the whole fleet's figures as a baseline. */
#pragma once

#include "model/answers.h"

/* Returns RESULT's suite, cut down to its suspects, as a tree for suite_from_node. DIR is that run's
 * directory as the user typed it. NAME_NODES says that the engine can run on chosen nodes. */
json_t *retest_suite_tree(const Result *result, const char *dir, bool name_nodes);

/* Whether the fault of SUSPECT may show only when its snapshot is compared with those of other nodes. */
bool retest_needs_healthy_peers(const Suspect *suspect);

/* Whether RESULT has any node that a retest would test again. */
bool retest_has_nodes(const Result *result);

/* For a later stage of a retest, puts NODES back in their racks of the first run, and leaves out the partners
 * that have since gone out of service. For any other workload it returns NODES unchanged. */
const GPtrArray *retest_fit_nodes(const Suite *suite, const Workload *workload, const GPtrArray *nodes,
                                  Pool *pool);
