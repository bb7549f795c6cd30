/* Asks the built-in workloads to check the arguments that a suite gives them. */
#pragma once

#include "base/data/yaml-node.h"
#include "model/suite.h"

/* ROOT is the tree that SUITE was read from, and gives each mistake its position. */
void validate_builtins(const Suite *suite, const YamlNode *root, Problems *problems);
