/* The server's directories on its node. engine/ssh/wire/protocol.h explains their names. A server counts as
 * alive while the process whose ID is in its directory's name has that directory as its working directory. */
#pragma once

#include "server/state.h"

/* The folder in the run's directory for the files that the runner has sent from the suite's directory. */
#define SUITE_COPY "suite"

/* The directory of the links in team-paths.h is in TEAM_PLACE. Its name has TEAM_NODE, which no node can be
 * called, in place of a node's name. */
#define TEAM_PLACE "/tmp"
#define TEAM_NODE "-team"

/* Whether PATH is named as the directory of this process's programs. */
bool directories_is_own(const char *path);

/* Ends any earlier server of this run, removes its programs, and finds or creates the run's directory.
 * EXISTED says whether that was already there. */
bool directories_take(Server *server, bool *existed, Error **err);

/* Removes our programs, and the run's directory. With KEEP, the attempts that are still in it stay. */
bool directories_leave(const Server *server, bool keep, Error **err);

/* Removes the directories of dead runs, reporting and counting each. With DRY it removes nothing. */
bool directories_clean(Server *server, bool dry, int *count, Error **err);
