/* YAML as hep-score sees it, through PyYAML and Python's json module. */
#pragma once

#include "base/data/yaml-node.h"

/* As yaml_node_to_json, but integers may have any size and keys are spelt as json.dumps spells them. */
json_t *python_value(const YamlNode *node);

/* The SHA-256 of json.dumps(NODE, sort_keys=True). The caller frees it. */
char *python_hash(const YamlNode *node);

/* What str() gives for a scalar: 8 for 010, True for yes, None for nothing. The caller frees it. */
char *python_text(const YamlNode *scalar);

/* Block YAML that PyYAML reads back as the same values, in the same order. The caller frees it. */
char *python_yaml(const YamlNode *node);
char *python_yaml_of_json(const json_t *value);
