/* A run: its directory, its record, and carrying it out. */
#pragma once

#include "model/placement.h"
#include "run/journal.h"
#include "run/secrets.h"

typedef struct {
    char *dir; /* absolute */
    Record *record;
    Secrets *secrets;     /* the suite's, and any found in an earlier runner's files */
    Journal *journal;     /* NULL if opened only to read */
    json_t *host;         /* this machine, once the run has been started or resumed here */
    bool needs_suite_dir; /* its workloads use {{suite_dir}} */
} Run;

/* Starts a run in DIR, which must be new or empty. ORIGIN, which may be NULL, is stored in the header, and
 * says what made the run. SUITE must outlive the run. */
Run *run_create(const char *dir, const Suite *suite, json_t *origin, Error **err);

typedef enum { RUN_READ, RUN_RESUME } RunMode;

/* These can be used before the run's suite is loaded. They return the journal's first event, and the path of
 * suite.json. */
json_t *run_read_header(const char *dir, Error **err);
char *run_suite_path(const char *dir);

/* RUN_RESUME locks the directory against other runners. */
Run *run_open(const char *dir, const Suite *suite, RunMode mode, Error **err);

void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Writes EVENT to the journal and applies it to the record. Takes ownership of EVENT. */
bool run_log(Run *run, json_t *event, bool sync, Error **err);
/* Does the same for each of the array EVENTS, which the caller keeps. */
bool run_log_all(Run *run, const json_t *events, bool sync, Error **err);
bool run_log_engine(Run *run, const EngineFacts *facts, bool sync, Error **err);

/* Call before resuming, to make the run's builtins use IMAGE from now on. SUITE is the run's own. */
bool run_set_builtin_image(Run *run, Suite *suite, const char *image, Error **err);

/* Fails if resuming RUN would continue a builtin with another revision than its samples have. */
bool run_check_revisions(const Run *run, bool adding_runs, Error **err);

/* Call before resuming, to give MORE measured repetitions to each case that has not failed. */
bool run_add_runs(Run *run, long more, Error **err);

/* Records that this process takes over a run that another began. */
bool run_log_resume(Run *run, Error **err);

/* Callbacks for progress. Any of them may be NULL. */
typedef struct {
    void (*say)(void *data, const char *text);
    void (*step_started)(void *data, const Step *step);
    void (*step_ended)(void *data, const Step *step);
    void *data;
} RunObserver;

/* Whether the run has ended, and resuming it could change nothing. */
bool run_is_settled(const Run *run);

/* Runs what is left to do. Fails if it had to give up, such as on a full disk or with no engine; the run
 * can then be resumed, as it can after a signal (see interrupt_signal). */
bool run_execute(Run *run, const RunObserver *observer, Error **err);

/* Takes a snapshot of each node that NEEDS selects, and runs nothing else. run/health.h reads them. */
bool run_take_snapshots(Run *run, SuiteNeeds *needs, const RunObserver *observer, Error **err);

/* Returns what run_execute would start, as an array with one object for each case. SECONDS gets an estimate
 * of how long that would take, or NaN. */
json_t *run_describe(const Suite *suite, double *seconds, Error **err);
