/* A result, in each format. Every function returns text that the caller frees. DIR is the run's directory, as
 * the user would type it. */
#pragma once

#include "model/comparison.h"
#include "model/result.h"

char *report_text(const Result *result, const char *dir, bool colour);
char *report_html(const Result *result, const char *dir);
char *report_markdown(const Result *result, const char *dir);
char *report_json(const Result *result); /* schemas/result.schema.json */
char *report_csv(const Result *result);
char *report_junit(const Result *result);
char *report_prometheus(const Result *result);

char *report_comparison_text(const Comparison *comparison);
char *report_comparison_json(const Comparison *comparison);

/* What run_describe found, for people; or as YAML documents if the engine gave manifests. */
char *report_dry_run(const Suite *suite, const json_t *cases);
