/* Which of a fleet's nodes are accepted, and which of an earlier run's suspects a retest has cleared. A node
 * is accepted by what it passed itself, so one that is bad does not hold back another. */
#pragma once

#include "model/answers.h"

/* Sets the `acceptance` of RESULT, which is concluded, and for a retest its `cleared` and `uncleared`. */
void acceptance_decide(Result *result);

/* Why a node that OWES these workloads, which are names, is not accepted. */
const char *acceptance_why_owed(const GPtrArray *owed, Pool *pool);
