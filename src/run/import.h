/* Makes a run's record from logs that were produced elsewhere. */
#pragma once

#include "readers/tool-run.h"
#include "run/run.h"

/* A file, and what was read from it. */
typedef struct {
    const char *path;
    const char *bytes;
    size_t size;
    GPtrArray *tool_runs; /* of ToolRun */
    GPtrArray *workloads; /* for each tool run, the name of its workload in the run's suite */
} Imported;

/* Copies FILES, an array of Imported, into the new RUN, and records each tool run as a step. Tool runs with
 * the same settings make one case. A workload with no tool run is not judged. */
bool import_record(Run *run, const GPtrArray *files, Error **err);
