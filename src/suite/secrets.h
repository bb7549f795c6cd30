/* Which of a suite's values are secret, and keeping those out of what is saved. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

/* Warns of the names in ENV, a workload's, that look as if they held a secret. */
void secrets_check_env(const YamlNode *env, Reading *reading);

/* Fills in suite->secrets, and takes those of engine.env out of suite->resolved. Where an earlier run took
 * one out, the environment's value stands in for it. */
void secrets_gather(Suite *suite, Reading *reading);
