/* Finds the secrets among a suite's values, and keeps them out of what is saved. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

/* Warns about each variable in a workload's ENV whose name suggests a secret. */
void secrets_check_env(const YamlNode *env, Reading *reading);

/* Fills in suite->secrets, and removes the secrets of engine.env from suite->resolved. When a saved suite is
 * read back, a removed value is taken from the environment. */
void secrets_gather(Suite *suite, Reading *reading);
