/* The ssh engine's end on a node (engine/ssh/wire/protocol.h). It runs members with the engines for one
 * machine, so they get the same limits, containers and sensors as they would from a runner on that node. */
#pragma once

#include "base/error.h"

/* Serves the runner on standard input and output until either ends. The current directory is the one that
 * install.sh made, and is removed. PLACES are the directories among which that script chose. */
bool server_run(const char *const *places, Error **err);
