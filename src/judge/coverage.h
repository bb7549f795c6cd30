/* The claims about a run's hardware and health, and about what its verdict leaves out. */
#pragma once

#include "model/result.h"

/* Call this after the cases and their flags have been judged. */
void judge_coverage(Result *result);
