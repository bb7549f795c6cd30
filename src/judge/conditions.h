/* What a run ran, and ran on, which may explain a change in its figures. Conditions are a JSON object with a
 * set of texts under each name. A set is an object of which only the keys matter. */
#pragma once

#include "model/comparison.h"

/* Does nothing if VALUE is NULL. */
void conditions_add(json_t *conditions, const char *name, const char *value);

/* Adds the facts about HOST, except for its name. */
void conditions_add_host(json_t *conditions, const HostFacts *host);

/* Adds each setting in VALUE, which is the part of SUITE's resolved form at PATH. */
void conditions_add_settings(json_t *conditions, const Suite *suite, const char *path, json_t *value);

/* Of Difference: the conditions that are known on both sides and are not equal. */
GPtrArray *conditions_differ(const json_t *before, const json_t *after, Pool *pool);

/* Of Difference: the settings that differ, or that one side lacks. Whatever looks like a secret is masked. */
GPtrArray *settings_differ(const json_t *before, const json_t *after, Pool *pool);

/* Of Difference: the conditions that differ between two runs, and the settings that differ between two
 * suites. */
GPtrArray *compare_conditions(const Record *base, const Record *new, Pool *pool);
GPtrArray *compare_settings(const Suite *base, const Suite *new, Pool *pool);
