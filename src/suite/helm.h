/* Turns a values file of the pts or openalpr Helm chart (github.com/madeden/charts) into a suite. */
#pragma once

#include "base/data/yaml-node.h"

enum { HELM_MOST_BENCHMARKS = 200 };

/* The text of a valid suite that does what VALUES asks for. Each setting that the chart did not apply, or
 * that is left behind, is a warning in PROBLEMS. NULL if PROBLEMS has an error. */
char *helm_translate(const YamlNode *values, Problems *problems);
