/* Which snapshots a run takes of its nodes. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

/* Journals a case for each node of a fleet that still needs a snapshot at that MOMENT. */
bool snapshots_plan_fleet(Run *run, const Session *session, Moment moment, Error **err);

/* Journals a case for the snapshot of each of the session's nodes that NEEDS selects. */
bool snapshots_plan_nodes(Run *run, const Session *session, const SuiteNeeds *needs, Error **err);
