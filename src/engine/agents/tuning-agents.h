/* Running the agent of a run's `tune:` (model/tune.h) on each of its machines. */
#pragma once

#include "engine/engine.h"

typedef struct {
    Session *session;
    json_t *answers;         /* has a key for each node. start puts its agent's first line there */
    const char *const *args; /* of seatrial */
    void *state;
} TuningAgents;

struct TuningAgentOps {
    /* Returns when every agent has answered, whatever it said, or one cannot. */
    bool (*start)(TuningAgents *agents, Error **err);
    /* Whether NODE's has held without a break. Does not block. */
    bool (*holds)(TuningAgents *agents, const char *node);
    /* Even if start failed, and after Ctrl-C: ends them and frees STATE. Fails unless all restored. */
    bool (*end)(TuningAgents *agents, Error **err);
};

extern const TuningAgentOps local_tuning_agents;

/* Whether a agent's ANSWER is good news. If not, ERR is its own error. */
bool tuning_agent_succeeded(const json_t *answer, Error **err);

/* Restores what a dead agent left on this machine, or with DRY only lists it. Returns the agent's answer.
 */
json_t *tuning_agent_restore_here(bool dry, Error **err);
