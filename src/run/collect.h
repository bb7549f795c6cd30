/* Reading many runs for a history. */
#pragma once

#include "history/history.h"

/* Adds the run at each of PATHS to COLLECTION, or else the reason why it is left out. A path is a run
 * directory, its zip, or a directory that contains several. The runs are read in child processes, on all
 * CPUs. */
void run_collect(const GPtrArray *paths, Collection *collection, Pool *pool);
