/* Joins runs of one suite on different nodes into one run of a fleet. Their journals are replayed into the
 * new journal, so each node is judged on the same evidence as before, and also against its peers. */
#pragma once

#include "base/problems.h"
#include "run/run.h"

typedef struct JoinedRuns JoinedRuns;

/* Reads the runs in DIRS, and checks that they belong together. POOL owns the result. NULL if it added an
 * error to PROBLEMS. */
JoinedRuns *joined_runs_read(const GPtrArray *dirs, Pool *pool, Problems *problems);

/* Returns their common suite, with `fleet:` enabled. */
const Suite *joined_runs_suite(const JoinedRuns *joined);

/* Copies their events and their files into RUN, which is new and has that suite. */
bool joined_runs_record(const JoinedRuns *joined, Run *run, Error **err);
