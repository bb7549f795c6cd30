/* What the attempts' telemetry means for a result. docs/telemetry.md lists the rules. */
#pragma once

#include "model/result.h"

/* Fills in the flags of RESULT's cases, and warns of them. */
void judge_flags(Result *result);
