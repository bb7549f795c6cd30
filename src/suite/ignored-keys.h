/* Finds the keys of a suite that its engine does not read. */
#pragma once

#include "suite/overrides.h"

/* Warns about those keys, and lists them in suite->unread for the report. OVERRIDES may be NULL. */
void ignored_keys_check(Suite *suite, const Overrides *overrides, const YamlNode *root, Reading *reading);
