/* What the attempts' telemetry means for a result. docs/telemetry.md lists the rules. */
#pragma once

#include "model/result.h"

/* Fills in the flags of RESULT's cases, and warns of them. */
void judge_flags(Result *result);

/* How many CPUs were busy on the machine, less all that the step's own members could have kept busy. */
double other_cpus(const Step *step, const Telemetry *telemetry);
