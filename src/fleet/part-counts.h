/* A node must not pass because a part of it went untested, or has been taken out since it was found slow. */
#pragma once

#include "model/checkup.h"

#define PART_COUNTS "part_counts" /* a key of fleet.retest */

/* Returns the most GPUs and active RDMA ports that each node in the set NODES has had, in this run or an
 * earlier one. The caller owns the result. */
json_t *part_counts_save(const Result *result, json_t *nodes);

/* Returns a table from a node's name to the number of its GPUs that a workload with each_gpu measured. Nodes
 * whose GPUs are cut into slices are left out. */
GHashTable *part_counts_tested(const Result *result, Pool *pool);

/* Returns SUBJECT's findings, with more added if its snapshot shows more GPUs than were TESTED, or fewer
 * parts than in an earlier run. The result's pool owns the array. */
GPtrArray *part_counts_findings(const Result *result, GHashTable *tested, const Subject *subject);
