/* What the attempts' telemetry means for a result. docs/telemetry.md lists the rules. */
#pragma once

#include "model/result.h"

/* Whether an attempt of WORKLOAD with this TELEMETRY, which may be NULL, may count at all. */
bool telemetry_allows(const Workload *workload, const Telemetry *telemetry, Error **err);

/* Fills in the flags of RESULT's cases, and warns of them. */
void judge_flags(Result *result);
