/* What the attempts' telemetry means for a result. docs/telemetry.md lists the rules. */
#pragma once

#include "model/result.h"

#define NOTE_TELEMETRY "telemetry"

/* Whether an attempt of WORKLOAD with this NOTE may count at all. */
bool telemetry_allows(const Workload *workload, const json_t *note, Error **err);

/* Fills in the flags and the power of RESULT's cases, and warns of the flags. */
void judge_flags(Result *result);
void judge_power(Result *result);
