/* Judges the health of a fleet's nodes from the snapshots that were taken around its load. */
#pragma once

#include "model/checkup.h"
#include "model/placement.h"
#include "node/snapshot.h"

typedef struct FleetCheck FleetCheck;

/* It lives in the pool of NEEDS. */
FleetCheck *fleet_check_new(const SuiteNeeds *needs);

/* PLANNED is the node as the run knows it, and GPUS is whether the run uses its GPUs. One of the snapshots
 * may be NULL. They need not outlast the call. */
void fleet_check_add(FleetCheck *check, const Node *planned, bool gpus, const Snapshot *before,
                     const Snapshot *after);

/* RECORD has what the sensors showed under the load. The caller frees the checkup, before the pool. */
Checkup *fleet_check_finish(FleetCheck *check, const Record *record);
