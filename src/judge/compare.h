/* Whether runs differ from a base. docs/compare.md has the method. */
#pragma once

#include "model/comparison.h"

/* RUNS is of ComparedRun, of which only the name and result are read; the first is the base. HISTORY may be
 * NULL. */
Comparison *compare_runs(const GPtrArray *runs, double threshold, const SpreadSource *history, Pool *pool);

/* Fills in the ratio, the kind and the gate's members of a CHANGE that has both metrics. TESTS is how many
 * metrics the whole comparison tests. */
void compare_metrics(Change *change, guint tests, double threshold);

/* States what --fail-on-regression shows and what it does not, once every metric has been compared. */
void compare_claim(Comparison *comparison, Pool *pool);
