/* The parts of result.json that have files of their own. */
#pragma once

#include "model/answers.h"

json_t *contrasts_json(const Result *result);
json_t *sweeps_json(const Result *result);
json_t *interference_json(const Result *result);
json_t *fleet_json(const Result *result);

json_t *acceptance_json(const Acceptance *acceptance);
json_t *part_json(const Part *part);

/* ALL_SERIALS is from fleet_serials, or is NULL. */
json_t *suspect_json(const Result *result, const Suspect *suspect, const json_t *all_serials);

/* The expectation, with VALUE as a share of the expected figure. Null if nothing was expected. */
json_t *expectation_json(Expectation expectation, double value);

json_t *texts_json(const GPtrArray *texts); /* an array; empty for NULL */
