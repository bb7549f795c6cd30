/* What the attempts' telemetry means for a result. docs/telemetry.md lists the rules. */
#pragma once

#include "model/result.h"

#define MOST_STEAL 0.05 /* the share of the CPU time that the hypervisor may take */

/* Fills in the flags of RESULT's cases, and warns of them. */
void judge_flags(Result *result);

/* How many CPUs were busy on the machine, less all that the step's own members could have kept busy. */
double other_cpus(const Step *step, const Telemetry *telemetry);

/* A flag which shows that something else took the CPUs or the GPUs, or NULL. At least half of the case's runs
 * must have one, since fewer would not move the median. The flag is in the result's pool. */
const Flag *flags_starvation(const Record *record, const CaseResult *result);

/* The unproven claim that replaces COMPLAINT when FLAG, from flags_starvation, explains it. */
Claim starvation_claim(const Flag *flag, const char *complaint, Pool *pool);
