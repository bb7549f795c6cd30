/* Tracks a run's "home": where its directory and its suite's directory are. Either may be moved, and the
 * run's may be copied, between resumes or while the run is going. That must neither harm another runner's
 * containers and jobs, nor be taken for a failure of the workload. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

/* Returns a random ID of lower-case letters and digits, interned. It names a run, or the work of a copy of
 * one. */
const char *home_new_id(void);

/* Returns where RUN is now, for the journal. WORK is the ID in the names of its containers and jobs. */
RunHome home_now(const Run *run, const char *work);

/* Call before resuming. Refuses a copy of a run that is still going, and sets SUITE's directory to where it
 * is now. SUITE_DIR is the user's --suite-dir, or NULL. */
bool home_find(const Run *run, Suite *suite, const char *suite_dir, Error **err);

/* Call before SESSION is opened. Sets the ID for its containers and jobs, and whether the run has been moved
 * or copied since the last runner. */
void home_enter(Run *run, Session *session);

/* As home_now, once SESSION is open. It tells the user if the run goes on as a copy. */
RunHome home_settle(const Run *run, const Session *session);

/* These fail if the run directory, or a suite's directory that the run needs, has been moved or removed while
 * this runner was running. */
bool home_is_in_place(const Run *run, Error **err);
bool home_has_suite_dir(const Run *run, Error **err);
