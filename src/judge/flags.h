/* What the attempts' telemetry means for a result. docs/telemetry.md lists the rules. */
#pragma once

#include "model/result.h"

/* Fills in the flags of RESULT's cases, and warns of them. */
void judge_flags(Result *result);

/* How many CPUs were busy on the machine, less all that the step's own members could have kept busy. */
double other_cpus(const Step *step, const Telemetry *telemetry);

/* A sign that something else took the CPUs or the GPUs in at least half of a case's runs, since it is their
 * median that counts; or NULL. It is in the result's pool. */
const Flag *flags_starvation(const Record *record, const CaseResult *result);

/* What stands in the place of a COMPLAINT that FLAG, such a sign, explains. */
Claim starvation_claim(const Flag *flag, const char *complaint, Pool *pool);
