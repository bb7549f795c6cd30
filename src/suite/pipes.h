/* A pipeline's exit status is that of its last command, so the failure of any other goes unseen. pipefail is
 * not forced on a workload, because many an image's sh lacks it, and because it fails `yes | head`. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

/* Fills in suite->piped, and warns of each. WORKLOADS is the mapping that they were read from. */
void pipes_check(Suite *suite, const YamlNode *workloads, Reading *reading);
