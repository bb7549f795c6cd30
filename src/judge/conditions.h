/* What a run ran, and ran on, which may explain a change in its figures. Conditions are a JSON object with a
 * set of texts under each name. A set is an object of which only the keys matter. */
#pragma once

#include "model/comparison.h"

/* Does nothing if VALUE is NULL. */
void conditions_add(json_t *conditions, const char *name, const char *value);

/* All but its name. */
void conditions_add_host(json_t *conditions, const HostFacts *host);

/* Each setting in VALUE, which is the part of SUITE's resolved form at PATH. */
void conditions_add_settings(json_t *conditions, const Suite *suite, const char *path, json_t *value);

/* Of Difference: what is known of both, and is not the same. */
GPtrArray *conditions_differ(const json_t *before, const json_t *after, Pool *pool);

/* Likewise for settings, of which one side may lack any. Whatever looks like a secret is masked. */
GPtrArray *settings_differ(const json_t *before, const json_t *after, Pool *pool);

/* Those two, for whole runs. */
GPtrArray *compare_conditions(const Record *base, const Record *new, Pool *pool);
GPtrArray *compare_settings(const Suite *base, const Suite *new, Pool *pool);
