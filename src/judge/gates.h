/* Checks a case's declared metrics against their min and max. docs/verdicts.md has the rules. */
#pragma once

#include "model/result.h"

/* For a case that has all its samples. */
void judge_gates(CaseResult *result, const Record *record);

/* For a case that lacks some samples. It can only break a gate that applies to every run. */
void judge_gates_so_far(CaseResult *result, const Record *record);
