/* Taking snapshots through an engine, for `seatrial snapshot` and `seatrial check --deep`. */
#pragma once

#include "model/placement.h"

typedef struct {
    const Suite *suite; /* has the engine and its settings */
    SuiteNeeds *needs;  /* chooses the nodes */
    /* Gets the text of each node's snapshot, which it frees. One that could not be taken says why. */
    void (*take)(char *text, void *data);
    void *data;
} SnapshotOrder;

/* For an engine that runs on other machines. */
bool command_take_snapshots(const SnapshotOrder *order, Error **err);
