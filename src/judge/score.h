/* The run's score. docs/statistics.md has the rules. */
#pragma once

#include "model/result.h"

/* Comes after the sweeps have been judged, since a mean over alternatives is no score. */
void judge_score(Result *result);
