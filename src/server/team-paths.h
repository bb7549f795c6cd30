/* mpirun starts the ranks on every node with the first node's paths for the shim, the program and the working
 * directory. Our paths differ from node to node, so while such a member runs, each node has links to them
 * under a common name. */
#pragma once

#include "server/state.h"

bool team_paths_are_needed(const Member *member, const Suite *suite);

/* Where the suite's directory appears. */
const char *team_paths_suite_dir(const Server *server, Pool *pool);

/* Makes the links, and has MEMBER use them. POOL owns what it adds. */
bool team_paths_make(const Server *server, Member *member, Pool *pool, Error **err);
void team_paths_remove(const Server *server);
