/* Where a run lives. Its directory may be moved or copied, and the suite's moved, between runners or under
 * one. None of that may harm another runner's work, or be taken for a failure of the workload. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

/* For a run that is about to be resumed: refuses a copy of one that is still going, and points SUITE, the
 * run's own, at its directory as it is now. SUITE_DIR is where the user says that is, or NULL. */
bool home_find(const Run *run, Suite *suite, const char *suite_dir, Error **err);

/* Tells SESSION, before it is opened, what to call its work and how it stands to the runner before it. */
void home_enter(Run *run, Session *session);

/* The journal's record of that, from the open SESSION. */
RunHome home_settle(const Run *run, const Session *session);

/* Whether the run's directory has gone from where this runner found it. */
bool home_has_moved(const Run *run);

/* Fails if that has, or the suite's. */
bool home_is_in_place(const Run *run, Error **err);
