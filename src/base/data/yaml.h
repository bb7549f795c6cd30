/* Reads YAML (and so JSON) into a YamlNode tree, refusing what would exhaust memory or the stack. */
#pragma once

#include "base/data/yaml-node.h"

enum { YAML_MAX_DEPTH = 64, YAML_MAX_ALIASED_MIB = 32 };

typedef enum {
    YAML_STRICT = 0,
    YAML_REPEATED_KEYS = 1, /* a repeated key only warns, and its last value counts */
    YAML_DOCUMENTS = 2,     /* the result is a list of the file's documents */
} YamlFlags;

/* TEXT is as text_decode gives it. Returns NULL after a problem that reading cannot continue past. A
 * repeated key is an error that leaves a usable tree, so callers look at PROBLEMS either way. */
YamlNode *yaml_parse(const char *name, const char *text, YamlFlags flags, Problems *problems);
YamlNode *yaml_read_file(const char *path, size_t limit, YamlFlags flags, Problems *problems);
