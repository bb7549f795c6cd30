/* Whether a case was slowed by something else on the machine, rather than by the resources that it was
 * given. */
#pragma once

#include "model/result.h"

/* What slowed the case in at least half of its runs, which is enough to move a median; or NULL. Its flags
 * must have been judged. */
const char *case_disturbance(const CaseResult *result);
