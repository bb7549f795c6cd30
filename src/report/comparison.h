/* What the formats for people say of a comparison. Nothing is escaped, and the page owns it all. */
#pragma once

#include "model/comparison.h"
#include "report/words.h"

const char *words_compared_run(Page *page, const ComparedRun *run); /* "before: gz, pass" */

/* Each returns lines of text. */
GPtrArray *words_differences(Page *page, const ComparedRun *run);
GPtrArray *words_carried_warnings(Page *page, const ComparedRun *run);

/* A row for each of the run's changes, below the titles. The first column names the metric, and also its case
 * if WITH_CASES. */
Sheet sheet_of_changes(Page *page, const ComparedRun *run, bool with_cases);

/* Why CHANGE was not compared, and what to do about it. */
const char *words_change_obstacle(Page *page, const Change *change);

const char *words_compared_score(Page *page, const ComparedRun *run); /* or NULL */

/* What the intervals allow for and what they do not. */
const char *words_comparison_method(Page *page, const Comparison *comparison);

const char *words_comparison_reason(Page *page, const Comparison *comparison); /* for the gate's verdict */
