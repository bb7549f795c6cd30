/* Makes a run's record from logs that were produced elsewhere. */
#pragma once

#include "readers/trial.h"
#include "run/run.h"

/* A file, and what was read from it. */
typedef struct {
    const char *path;
    const char *bytes;
    size_t size;
    GPtrArray *trials;    /* of Trial */
    GPtrArray *workloads; /* for each trial, the name of its workload in the run's suite */
} Imported;

/* Copies FILES (of Imported) into RUN, which is new, and records each trial as a step. Trials that are alike
 * make one case. A workload that has none is not judged. */
bool import_record(Run *run, const GPtrArray *files, Error **err);
