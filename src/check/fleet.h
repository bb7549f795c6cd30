/* Judges the health of a fleet's nodes from the snapshots that were taken around its load. */
#pragma once

#include "model/checkup.h"
#include "model/placement.h"
#include "node/snapshot.h"

typedef struct FleetCheck FleetCheck;

/* It lives in the pool of NEEDS. */
FleetCheck *fleet_check_new(const SuiteNeeds *needs);

/* Adds one node. PLANNED is the node as the run knows it, and GPUS is whether the run uses its GPUs. One of
 * the snapshots may be NULL. They may be freed after the call. */
void fleet_check_add(FleetCheck *check, const Node *planned, bool gpus, const Snapshot *before,
                     const Snapshot *after);

/* RECORD has the sensors' readings from the run. The caller frees the checkup, and must do so before the pool
 * of NEEDS. */
Checkup *fleet_check_finish(FleetCheck *check, const Record *record);
