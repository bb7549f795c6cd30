/* Decides which of a fleet's nodes are accepted, and which of an earlier run's suspects a retest has cleared.
 * Each node is judged by its own results, so a bad node does not keep another from being accepted. */
#pragma once

#include "model/answers.h"

/* Keys of fleet.retest. They name the workloads that --only left out of the first run, and out of an earlier
 * retest. */
#define LEFT_OUT_AT_FIRST "only_left_out"
#define LEFT_OUT_SINCE "only_left_out_since"

/* Sets result->acceptance and, for a retest, `cleared` and `uncleared`. RESULT must already have its
 * verdict. */
void acceptance_decide(Result *result);

/* Returns the reason for not accepting a node that has yet to pass the workloads whose names are in OWED. */
const char *acceptance_why_owed(const GPtrArray *owed, Pool *pool);
