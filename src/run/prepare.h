/* What comes before the first step: the engine, the cases, the checks and the images. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

/* Fills in SESSION, whose say, listener and dry are kept, and opens its engine. Close it either way. */
bool prepare_session(Run *run, Session *session, Error **err);

/* Has the engine survey its nodes, and expands the suite on them unless the record already has its cases.
 * POOL holds the survey, and must outlive the session. */
bool prepare_cases(Run *run, Session *session, Pool *pool, Error **err);

/* STEP's members, or NULL if they cannot be made. ERR is also set if they can, but cannot run here. */
GPtrArray *prepare_members(const Session *session, const Step *step, Pool *pool, Error **err);

/* Applies the engine's set-up, and checks the nodes. */
bool prepare_nodes(Run *run, Session *session, Error **err);

/* Adds a fleet's next round of cases. False with no error if there is none. */
bool prepare_round(Run *run, Error **err);

/* Readies each case that has steps to run. One that cannot run is recorded so, unless it
 * has an open step, which may yet have a result: then REFUSALS maps it to the Error. */
bool prepare_work(Run *run, Session *session, const GPtrArray *cases, GHashTable *refusals, Error **err);

/* Tells the engine that BENCH_CASE has had its last step. */
bool prepare_retire(Run *run, Session *session, Case *bench_case, Error **err);

/* For a run that only takes snapshots: lists the nodes, plans one for each that NEEDS select, and sets the
 * engine up. */
bool prepare_snapshots(Run *run, Session *session, SuiteNeeds *needs, Error **err);
