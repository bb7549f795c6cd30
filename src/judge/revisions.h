/* Figures from different revisions of a builtin cannot be compared. These are the rules for that within one
 * run. docs/revisions.md describes them, and the rules between runs. */
#pragma once

#include "model/result.h"

/* Call this before anything compares the run's cases with each other. A case that ran an older revision than
 * the others becomes unproven, and no longer counts as measured. */
void judge_revisions(Result *result);
