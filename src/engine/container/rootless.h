/* What stands in the way of a podman that runs without root. Nothing here applies to any other engine. */
#pragma once

#include "engine/container/client.h"

/* Adds to NODE, this machine, what a check for NEEDS should know of it. */
void rootless_inspect(const Session *session, Node *node, const SuiteNeeds *needs);

/* Refuses a limit above the user's own. The kernel would accept it, and a container cannot see the other. */
bool rootless_fits(const Session *session, const Resources *resources, Error **err);

/* If it is known why the limit of WORKLOAD that UNMET names does not hold, sets ERR to that, and returns
 * true. */
bool rootless_explain(const Session *session, const Workload *workload, const char *unmet, Error **err);
