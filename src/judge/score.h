/* The run's score. docs/statistics.md has the rules. */
#pragma once

#include "model/result.h"

/* Call this after the sweeps have been judged, since a run whose cases are alternatives has no score. */
void judge_score(Result *result);
