/* Starts and stops the tuning agents of a run. An agent is a process that applies the suite's `tune:`
 * settings (model/tune.h) on one machine, and restores them when it ends. */
#pragma once

#include "engine/engine.h"

typedef struct {
    Session *session;
    /* Has a key for each node. `start` sets its value to the first line that the node's agent prints. */
    json_t *answers;
    const char *const *args; /* the arguments that make seatrial act as an agent */
    void *state;
} TuningAgents;

struct TuningAgentOps {
    /* Returns once every agent has answered, even with an error. Fails if one of them never will. */
    bool (*start)(TuningAgents *agents, Error **err);
    /* Whether the agent on NODE has kept the settings in force without a break. Does not block. */
    bool (*holds)(TuningAgents *agents, const char *node);
    /* Ends the agents and frees STATE. It is called even if start failed, and after Ctrl-C. Fails unless
     * every agent restored its node's settings. */
    bool (*end)(TuningAgents *agents, Error **err);
};

extern const TuningAgentOps local_tuning_agents;

/* Restores what a dead agent left on this machine, or with DRY only lists it. Returns the answer of
 * the agent that does so. */
json_t *tuning_agent_restore_here(bool dry, Error **err);
