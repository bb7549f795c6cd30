/* The keys `against` and `fail_on_regression`, which make a suite a comparison. */
#pragma once

#include "suite/overrides.h"

/* Checks that `against` names a base, and gives the compared workloads a default `repeat`. OVERRIDES may be
 * NULL. */
void against_apply(Suite *suite, const Overrides *overrides, const YamlNode *root, Reading *reading);
