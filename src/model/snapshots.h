/* The snapshots that a run takes of its nodes. Each is a case of its own, so that the engines start, adopt
 * and clean it up as they do any other, but it is no part of the run's measured cases. */
#pragma once

#include "model/needs.h"

/* In a run's directory, each is SNAPSHOTS_DIR/NODE-MOMENT-STEP/SNAPSHOT_LOG. */
#define SNAPSHOTS_DIR "snapshots"
#define SNAPSHOT_LOG "snapshot.txt"

typedef enum { MOMENT_BEFORE, MOMENT_AFTER } Moment; /* relative to the run's load */
extern const char *const moment_names[];

/* The extra members of a Case that takes a snapshot. */
typedef struct {
    Moment moment;
    /* The first attempt asks the engine for more rights than a workload gets. If that fails, the retry goes
     * without them. */
    bool elevated;
} SnapshotCase;

/* The workload that takes a snapshot. It reaches a node as MODEL does, and asks for all its GPUs if GPUS. */
const Workload *snapshot_workload(const Workload *model, const SnapshotCase *snapshot, bool gpus, Pool *pool);
