/* Taking snapshots through an engine, for `seatrial snapshot` and `seatrial check --deep`. */
#pragma once

#include "model/placement.h"

typedef struct {
    const Suite *suite; /* has the engine and its settings */
    SuiteNeeds *needs;  /* chooses the nodes */
    /* Called with the text of each node's snapshot, which it must free. If a snapshot could not be taken, the
     * text gives the reason. */
    void (*take)(char *text, void *data);
    void *data;
} SnapshotRequest;

/* Takes the snapshots. The suite's engine must be one that runs on other machines. */
bool command_take_snapshots(const SnapshotRequest *request, Error **err);
