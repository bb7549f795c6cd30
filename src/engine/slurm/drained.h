/* Taking a node out of service, and retesting it there. Slurm starts no job on a drained node, not even in a
 * reservation. So a retest either goes round Slurm, or the node is resumed inside a reservation that keeps
 * others' jobs off it. */
#pragma once

#include "engine/engine.h"

/* Puts the commands that drain a node and return it to service among the session's facts. */
void drained_describe(Session *session);

/* Fails if MEMBER's node is a retest's suspect that is still drained, and says how to reach it. */
bool drained_allows(const Session *session, const Member *member, Error **err);
