/* A node must not pass because a part of it went untested, or has been taken out since it was found slow. */
#pragma once

#include "model/checkup.h"

#define PART_COUNTS "part_counts" /* a key of fleet.retest */

/* How many GPUs and active RDMA ports each of NODES, which is a set of names, has had in this run or an
 * earlier one. The caller owns it. */
json_t *part_counts_save(const Result *result, json_t *nodes);

/* The most GPUs that each node was measured with by a workload that takes them all. It is by name, and leaves
 * out the nodes that have slices. */
GHashTable *part_counts_tested(const Result *result, Pool *pool);

/* SUBJECT's findings, with more if its snapshot shows more GPUs than were TESTED, or fewer parts than before.
 * The array is in the result's pool. */
GPtrArray *part_counts_findings(const Result *result, GHashTable *tested, const Subject *subject);
