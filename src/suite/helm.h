/* Turns a values file of the pts or openalpr Helm chart (github.com/madeden/charts) into a suite. */
#pragma once

#include "base/data/yaml-node.h"

enum { HELM_MOST_BENCHMARKS = 200 };

/* Returns the text of a valid suite that does what VALUES asks for, or NULL if PROBLEMS has an error.
 * PROBLEMS gets a warning for each setting that the chart ignored or that the suite leaves out. */
char *helm_translate(const YamlNode *values, Problems *problems);
