/* `tune:` on a cluster: a privileged Job on each node runs the agent from seatrial's own image. The run's
 * Lease owns the Jobs, so `clean` ends them too, and a agent restores its node whenever it is ended. */
#pragma once

#include "engine/agents/tuning-agents.h"
#include "engine/kubernetes/lease.h"

extern const TuningAgentOps kubernetes_tuning_agents;

const Lease *kubernetes_lease(const Session *session);
