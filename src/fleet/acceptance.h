/* Which of a fleet's nodes are accepted, and which of an earlier run's suspects a retest has cleared. A node
 * is accepted by what it passed itself, so one that is bad does not hold back another. */
#pragma once

#include "model/answers.h"

/* Keys of a retest's settings: the workloads that --only left out of the first run, and of an earlier retest.
 */
#define LEFT_OUT_AT_FIRST "only_left_out"
#define LEFT_OUT_SINCE "only_left_out_since"

/* Sets the `acceptance` of RESULT, which is concluded, and for a retest its `cleared` and `uncleared`. */
void acceptance_decide(Result *result);

/* Why a node that OWES these workloads, which are names, is not accepted. */
const char *acceptance_why_owed(const GPtrArray *owed, Pool *pool);
