/* Warns about shell pipelines in a workload's command. A pipeline's exit status is that of its last command,
 * so the failure of an earlier one goes unseen. seatrial does not force pipefail on a workload, because the
 * sh of many images lacks it, and because it makes `yes | head` fail. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

/* Warns about each workload with such a pipeline, and lists it in suite->piped. WORKLOADS is the suite's
 * `workloads` mapping. */
void pipes_check(Suite *suite, const YamlNode *workloads, Reading *reading);
