/* Where a run lives. Its directory may be moved or copied, and the suite's moved, between runners or under
 * one. None of that may harm another runner's work, or be taken for a failure of the workload. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

/* For a run, or for a copy's work: random lower-case letters and digits, interned. */
const char *home_new_id(void);

/* Where RUN is now, for the journal. WORK is in the names of its containers and jobs. */
RunHome home_now(const Run *run, const char *work);

/* For a run that is about to be resumed: refuses a copy of one that is still going, and points SUITE, the
 * run's own, at its directory as it is now. SUITE_DIR is where the user says that is, or NULL. */
bool home_find(const Run *run, Suite *suite, const char *suite_dir, Error **err);

/* Tells SESSION, before it is opened, what to call its work and how it stands to the runner before it. */
void home_enter(Run *run, Session *session);

/* As home_now, once SESSION is open. It tells the user if the run goes on as a copy. */
RunHome home_settle(const Run *run, const Session *session);

/* These fail if the run's directory, or a suite's directory that it needs, has gone from under this runner.
 */
bool home_is_in_place(const Run *run, Error **err);
bool home_has_suite_dir(const Run *run, Error **err);
