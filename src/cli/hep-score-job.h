/* Shared by the files of `seatrial hep-score`. */
#pragma once

#include "hepscore/host.h"
#include "model/record.h"

enum {
    HEP_EXIT_INVALID = 1,
    HEP_EXIT_FAILED = 2,
    HEP_EXIT_UNREADABLE = 3,
    HEP_EXIT_NO_KEY = 4,
    HEP_EXIT_NO_REPLAY = 5,
    HEP_EXIT_NOT_DIRECTORY = 6,
    HEP_EXIT_NO_PERMISSION = 7,
};

/* 1.x has no code above 2. */
static inline int hep_exit_code(HepRelease release, int code)
{
    return release == HEP_2_0 || code <= HEP_EXIT_FAILED ? code : HEP_EXIT_INVALID;
}

/* One invocation, from the command line or from the journal of a run that is resumed. */
typedef struct {
    const YamlNode *root;
    HepChoices choices;
    const HepConfig *config;
    HepHost host;
    const char *outfile; /* absolute, or NULL */
    bool yaml, verbose, replay, unchecked;
    double timeout; /* 0 for none */
    double started;
    json_t *warnings; /* all that were logged */
    Pool *pool;
} HepJob;

/* hep-score-log.c: hep-score's lines on standard error. */
void hep_log(const char *level, const char *format, ...) G_GNUC_PRINTF(2, 3);
void hep_warn(HepJob *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
int hep_log_error(const Error *error, int exit_code);   /* returns EXIT_CODE */
bool hep_log_problems(HepJob *job, Problems *problems); /* returns whether none is an error */
void hep_log_banner(const HepJob *job, const char *dir);

/* hep-score-host.c: each fills in its part of the job's host. */
void hep_probe_system(HepJob *job);
void hep_probe_engine(HepJob *job);
void hep_probe_room(HepJob *job, const char *outdir);

/* hep-score-origin.c: what the journal keeps of a job. */
json_t *hep_origin(const HepJob *job, const char *dir);
const json_t *hep_origin_read(const char *dir, Pool *pool, Error **err);
void hep_origin_restore_host(HepJob *job, const json_t *origin);
bool hep_origin_restore(HepJob *job, const json_t *origin, Error **err);

/* hep-score-result.c: scores DIR, writes the result file and returns the exit code. RECORD and HALT, which
 * says why the run ended early, may be NULL. */
int hep_conclude(HepJob *job, const char *dir, const Record *record, const Error *halt);
bool hep_check_outfile(const HepJob *job, Error **err);

/* hep-score-run.c: these return the exit code too. */
int hep_run(HepJob *job, const char *outdir);
int hep_replay(HepJob *job, const char *dir);
