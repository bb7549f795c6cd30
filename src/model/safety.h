/* The rules by which an attempt that ran to its end does not count after all, because its telemetry
 * contradicts it. The journal keeps the attempt as it was measured, and these are applied each time that it
 * is folded into a Record. docs/telemetry.md and docs/tuning.md describe them. */
#pragma once

#include "model/record.h"

/* The outcome that the rules give to ATTEMPT of BENCH_CASE, with the reason in ERR. OUTCOME_OK means that
 * they have no objection, and OUTCOME_INTERRUPTED that the machine's tuning did not hold. */
Outcome safety_ruling(const Record *record, const Case *bench_case, const Attempt *attempt, Error **err);

/* Gives ATTEMPT that outcome. Returns whether this overruled an attempt that was ok. */
bool safety_apply(const Record *record, const Case *bench_case, Attempt *attempt);
