/* Whether a case's figures tell of the machine's other troubles, and not of what the case was given. */
#pragma once

#include "model/result.h"

/* What held the case back in at least half of its runs, which is enough to move a median; or NULL. The case
 * must have its flags. */
const char *case_disturbance(const CaseResult *result);
