/* Finds a config's YAML: in a file, or among those that are built in. */
#pragma once

#include "hepscore/config/config.h"

bool hep_is_built_in(HepRelease release, const char *name);

/* The names of RELEASE's built-in configs. The caller frees the text. */
char *hep_list_built_in(HepRelease release, const char *separator);

/* Reads FILE, or if that is NULL takes the config called BUILT_IN, or if that is NULL too the default one.
 * Returns NULL after adding an error to PROBLEMS. */
YamlNode *hep_load_config(const char *file, const char *built_in, HepRelease release, Problems *problems);
