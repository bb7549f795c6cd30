/* Reading many runs for a history. */
#pragma once

#include "history/history.h"

/* Adds to COLLECTION the run in each of PATHS, or else why it is left out. A path is a run's directory, its
 * zip, or a directory of those. It uses all CPUs, in processes of its own. */
void run_collect(const GPtrArray *paths, Collection *collection, Pool *pool);
