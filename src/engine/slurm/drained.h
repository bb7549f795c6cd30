/* Takes a suspect out of service, and retests it while it is. Slurm starts no job on a drained node, not even
 * in a reservation. So a retest must either bypass Slurm, or resume the node inside a reservation that keeps
 * other jobs off it. */
#pragma once

#include "engine/engine.h"

/* Puts the commands that drain a node and return it to service among the session's facts. */
void drained_describe(Session *session);

/* Fails if MEMBER's node is being retested and is still drained. The hint says how to reach it. */
bool drained_allows(const Session *session, const Member *member, Error **err);
