/* The server's directories on its node, whose names engine/ssh/wire/protocol.h explains. A server is alive
 * for as long as the process that its directory is named after is in that directory. */
#pragma once

#include "server/state.h"

/* In the run's directory, this holds the files that the runner has sent of the suite's own. */
#define SUITE_COPY "suite"

/* The links of team-paths.h are in this place, under a name that no node can have. */
#define TEAM_PLACE "/tmp"
#define TEAM_NODE "-team"

/* Whether PATH is named as the directory of this process's programs. */
bool directories_is_own(const char *path);

/* Ends any earlier server of this run, removes its programs, and finds or makes the run's directory. EXISTED
 * tells which. */
bool directories_take(Server *server, bool *existed, Error **err);

/* Removes our programs, and the run's directory. With KEEP, the attempts that are still in it stay. */
bool directories_leave(const Server *server, bool keep, Error **err);

/* Removes those of dead runs, saying which and counting them. With DRY it only says. */
bool directories_clean(Server *server, bool dry, int *count, Error **err);
