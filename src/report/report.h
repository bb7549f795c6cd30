/* A result, in each format. Every function returns text that the caller frees. */
#pragma once

#include "model/result.h"

/* DIR is the run's directory, as the user would type it. */
char *report_text(const Result *result, const char *dir, bool colour);

/* result.json (schemas/result.schema.json). */
char *report_json(const Result *result);

/* What run_describe found, for people; or as YAML documents if the engine gave manifests. */
char *report_dry_run(const Suite *suite, const json_t *cases);
