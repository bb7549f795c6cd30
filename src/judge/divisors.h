/* What the figures are divided by, for a score per core and per watt. */
#pragma once

#include "model/result.h"

/* Fills in the cores and the power of each of RESULT's cases, and those of its score. */
void judge_divisors(Result *result);
