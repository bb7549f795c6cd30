#pragma once

#include "model/result.h"

/* Fills in the power of each of RESULT's cases, and its score per watt. The score must be known by now. */
void judge_power(Result *result);
