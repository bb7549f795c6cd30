/* Reads and validates suites. Each function returns NULL if it added an error to PROBLEMS. */
#pragma once

#include "base/data/yaml.h"
#include "suite/overrides.h"

/* The tree of NAME, which is a file or, failing that, a built-in suite. DIR gets the directory that its
 * relative paths start from, for the caller to free. */
YamlNode *suite_read_tree(const char *name, YamlFlags flags, char **dir, Problems *problems);

YamlNode *suite_builtin_tree(const char *name, Problems *problems);

/* ROOT may come from yaml_node_from_json, and OVERRIDES be NULL. Errors that PROBLEMS already has count too.
 */
Suite *suite_from_node(const YamlNode *root, const char *dir, const Overrides *overrides, Problems *problems);

/* The resolved suite of a run directory. Its hash vouches for it, so that no rule added since can lock a run
 * out. */
Suite *suite_reload(const char *path, const char *dir, Problems *problems);

/* Gives a loaded suite another engine.builtin_image, which is no part of its hash. */
void suite_set_builtin_image(Suite *suite, const char *image);

json_t *suite_schema(void);
