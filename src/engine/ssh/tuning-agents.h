/* `tune:` over ssh. Each node's server starts the agent that the engines for one machine use. */
#pragma once

#include "engine/agents/tuning-agents.h"

extern const TuningAgentOps ssh_tuning_agents;
