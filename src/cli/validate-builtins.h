/* Has the built-in workloads check the arguments that a suite gives them. */
#pragma once

#include "base/data/yaml-node.h"
#include "model/suite.h"

/* ROOT is the file that SUITE was read from, for the place of each mistake. */
void validate_builtins(const Suite *suite, const YamlNode *root, Problems *problems);
