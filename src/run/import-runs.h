/* Joins runs of one suite on different nodes into the run of a fleet. Their journals are replayed into the
 * new one, so that every rule sees what it saw before, and now sees the node's peers too. */
#pragma once

#include "base/problems.h"
#include "run/run.h"

typedef struct JoinedRuns JoinedRuns;

/* Reads the runs in DIRS, and checks that they belong together. POOL owns the result. NULL if it added an
 * error to PROBLEMS. */
JoinedRuns *joined_runs_read(const GPtrArray *dirs, Pool *pool, Problems *problems);

/* Their suite, as that of a fleet. */
const Suite *joined_runs_suite(const JoinedRuns *joined);

/* Copies their events and their files into RUN, which is new and has that suite. */
bool joined_runs_record(const JoinedRuns *joined, Run *run, Error **err);
