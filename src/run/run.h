/* A run: its directory, its record, and carrying it out. */
#pragma once

#include "model/placement.h"
#include "run/journal.h"
#include "run/secrets.h"

typedef struct {
    char *dir; /* absolute */
    Record *record;
    Secrets *secrets;     /* the suite's, and those of earlier runners that turn up */
    Journal *journal;     /* NULL if opened only to read */
    json_t *host;         /* this machine, once the run has been started or resumed here */
    bool needs_suite_dir; /* its commands reach into the suite's directory */
} Run;

/* Starts a run in DIR, which must be new or empty. ORIGIN, which may be NULL, is kept in the header for
 * whatever made the suite. SUITE must outlive the run. */
Run *run_create(const char *dir, const Suite *suite, json_t *origin, Error **err);

typedef enum { RUN_READ, RUN_RESUME } RunMode;

/* What the directory says before its suite is known: the first event, and the path of the suite file. */
json_t *run_read_header(const char *dir, Error **err);
char *run_suite_path(const char *dir);

/* RUN_RESUME locks the directory against other runners. */
Run *run_open(const char *dir, const Suite *suite, RunMode mode, Error **err);

void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Writes EVENT to the journal and applies it to the record, taking its reference. */
bool run_log(Run *run, json_t *event, bool sync, Error **err);
/* Likewise for each of an array of EVENTS, which stays the caller's. */
bool run_log_all(Run *run, const json_t *events, bool sync, Error **err);
bool run_log_engine(Run *run, const EngineFacts *facts, bool sync, Error **err);

/* For a run that is about to be resumed: its builtins use IMAGE from now on. SUITE is the run's own. */
bool run_set_builtin_image(Run *run, Suite *suite, const char *image, Error **err);

/* Fails if resuming RUN would continue a builtin with another revision than its samples have. */
bool run_check_revisions(const Run *run, bool adding_runs, Error **err);

/* For a run that is about to be resumed: each case that has not failed is to get so many MORE runs. */
bool run_add_runs(Run *run, long more, Error **err);

/* Records that this process takes over a run that another began. */
bool run_arrive(Run *run, Error **err);

/* Hears of progress. Any function may be NULL. */
typedef struct {
    void (*say)(void *data, const char *text);
    void (*step_started)(void *data, const Step *step);
    void (*step_ended)(void *data, const Step *step);
    void *data;
} RunObserver;

/* Whether it has ended, with nothing that another try could change. */
bool run_is_settled(const Run *run);

/* Runs what is left to do. Fails if it had to give up, such as on a full disk or with no engine; the run
 * can then be resumed, as it can after a signal (see interrupt_signal). */
bool run_execute(Run *run, const RunObserver *observer, Error **err);

/* Takes a snapshot of each node that NEEDS select, and runs nothing else. run/health.h reads them. */
bool run_take_snapshots(Run *run, SuiteNeeds *needs, const RunObserver *observer, Error **err);

/* What run_execute would start: [{case, runs, members: [the engine's description or {error}]}]. SECONDS gets
 * about how long that would take, or NaN. */
json_t *run_describe(const Suite *suite, double *seconds, Error **err);
