/* What comes before the first step: the engine, the cases, the checks and the images. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

/* Fills in SESSION, except for its `say`, `listener` and `dry`, and opens its engine. The caller must close
 * it even on failure. */
bool prepare_session(Run *run, Session *session, Error **err);

/* Has the engine survey its nodes, and expands the suite on them unless the record already has its cases.
 * POOL holds the survey, and must outlive the session. */
bool prepare_cases(Run *run, Session *session, Pool *pool, Error **err);

/* Returns STEP's members, or NULL if they cannot be made. If they can be made but cannot run here, it returns
 * them and also sets ERR. */
GPtrArray *prepare_members(const Session *session, const Step *step, Pool *pool, Error **err);

/* Applies the engine's set-up, and checks the nodes. */
bool prepare_nodes(Run *run, Session *session, Error **err);

/* Adds a fleet's next round of cases. Returns false, with no error, if there is none. */
bool prepare_round(Run *run, Error **err);

/* Prepares each of CASES that has steps to run, and records those that cannot run as refused. A case with an
 * open step may still get a result, so its Error goes into the table REFUSALS, to be recorded later. */
bool prepare_work(Run *run, Session *session, const GPtrArray *cases, GHashTable *refusals, Error **err);

/* Tells the engine that BENCH_CASE has had its last step. */
bool prepare_retire(Run *run, Session *session, Case *bench_case, Error **err);

/* For a run that only takes snapshots: lists the nodes, plans a snapshot of each that NEEDS selects, and sets
 * the engine up. */
bool prepare_snapshots(Run *run, Session *session, SuiteNeeds *needs, Error **err);
