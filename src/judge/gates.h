/* Holds a case's declared metrics to their min and max. docs/verdicts.md has the rules. */
#pragma once

#include "model/result.h"

/* For a case that has all its samples. */
void judge_gates(CaseResult *result);

/* For any other: what its runs so far have already shown to be beyond a gate that is on every run. */
void judge_gates_so_far(CaseResult *result);
