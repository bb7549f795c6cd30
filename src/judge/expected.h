/* Compares a case with what its hardware should do, if the suite has `hardware:`. docs/expected.md has the
 * rules. */
#pragma once

#include "model/result.h"

/* For a case that was measured: fills in the expectations of its declared metrics and of their parts, and
 * makes the claims about its floors and about its GPUs under load. */
void judge_expected(CaseResult *result, const Record *record);

/* Makes the claims about unknown devices and unused figures. Call this once every case has been judged. */
void judge_expected_coverage(Result *result);

/* A finding in POOL if one of a node's GPUS has less memory than its model should; otherwise NULL. */
const Finding *judge_expected_memory(const Suite *suite, const NodeGpus *gpus, Pool *pool);
