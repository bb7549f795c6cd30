/* `tune:` on a cluster: a privileged Job on each node runs the agent from seatrial's own image. The run's
 * Lease owns the Jobs, so `clean` ends them too, and an agent restores its node whenever it is ended. */
#pragma once

#include "engine/agents/tuning-agents.h"
#include "engine/kubernetes/lease.h"

/* These are the operations of a TuningAgentOps, except that start is also given the run's client and Lease.
 */
bool agent_pods_start(TuningAgents *agents, Kube *kube, const Lease *lease, Error **err);
bool agent_pods_hold(TuningAgents *agents, const char *node);
bool agent_pods_end(TuningAgents *agents, Error **err);
