/* Reads and validates suites. Each function returns NULL if it added an error to PROBLEMS. */
#pragma once

#include "base/data/yaml.h"
#include "suite/overrides.h"

/* The tree of NAME, which is a file or, failing that, a built-in suite. DIR gets the directory that its
 * relative paths start from, for the caller to free. */
YamlNode *suite_read_tree(const char *name, YamlFlags flags, char **dir, Problems *problems);

YamlNode *suite_builtin_tree(const char *name, Problems *problems);

/* ROOT may come from yaml_node_from_json, and OVERRIDES may be NULL. It also returns NULL if PROBLEMS had an
 * error already. */
Suite *suite_from_node(const YamlNode *root, const char *dir, const Overrides *overrides, Problems *problems);

/* Reads the resolved suite that a run directory has saved. The run's hash proves that it is unchanged, so the
 * validity rules are skipped: a rule from a later release must not make an old run unreadable. */
Suite *suite_reload(const char *path, const char *dir, Problems *problems);

/* Changes engine.builtin_image in a loaded suite. The hash does not cover the engine, so it stays the
 * same. */
void suite_set_builtin_image(Suite *suite, const char *image);

json_t *suite_schema(void);
