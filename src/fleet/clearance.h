/* Which of an earlier run's suspects a retest has cleared. A node is cleared by what it passed itself, so one
 * that is still bad does not hold back another that was mended. */
#pragma once

#include "model/result.h"

/* Sets the `cleared` and `uncleared` of RESULT, which is concluded. It does nothing unless that is a
 * retest's. */
void clearance_decide(Result *result);
