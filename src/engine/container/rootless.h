/* Diagnoses what keeps rootless podman from applying limits or running images. Nothing here applies to other
 * engines. */
#pragma once

#include "engine/container/client.h"

/* Adds findings to NODE, which is this machine, about whatever stands in the way of NEEDS. */
void rootless_inspect(const Session *session, Node *node, const SuiteNeeds *needs);

/* Refuses a limit above the user's own. The kernel would accept it and still enforce the user's, which cannot
 * be seen from inside a container. */
bool rootless_fits(const Session *session, const Resources *resources, Error **err);

/* If it is known why WORKLOAD's limit that UNMET names is not in force, sets ERR to the reason and returns
 * true. */
bool rootless_explain(const Session *session, const Workload *workload, const char *unmet, Error **err);
