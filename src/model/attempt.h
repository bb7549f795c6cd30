/* One execution of one member of a step. */
#pragma once

#include "model/breakdown.h"
#include "model/grant.h"
#include "model/telemetry.h"

typedef enum {
    OUTCOME_OK,
    OUTCOME_FAILED,
    OUTCOME_TIMEOUT,
    OUTCOME_OOM,
    OUTCOME_LOST,        /* it started, but its end was never reported */
    OUTCOME_UNSTARTED,   /* it could not be run here as asked, so its case is not judged */
    OUTCOME_INTERRUPTED, /* cut short through no fault of its own, and so run again */
    OUTCOME_STOPPED,     /* ended as planned, or because another member failed */
} Outcome;

extern const char *const outcome_names[];

static inline bool outcome_is_failure(Outcome outcome)
{
    return outcome >= OUTCOME_FAILED && outcome <= OUTCOME_LOST;
}

typedef struct {
    const char *name, *unit; /* interned; the unit may be NULL */
    double value;
    bool lower;  /* lower is better, unless the suite says otherwise */
    bool detail; /* left out of tables and of the stopping rule, unless the suite declares it */
} Sample;

typedef struct {
    Outcome outcome;
    int exit_code; /* -1 if it did not exit */
    int signal;    /* 0 if none ended it */
    int copy;
    const char *beside;         /* interned: the workload of a supporting member. NULL for a measured one */
    double started, ended;      /* dates; 0 if unknown */
    char *node;                 /* where a scheduler put it, or NULL */
    char *log, *results;        /* relative to the run's directory */
    char *reason, *hint, *tail; /* why it is not ok, what to do, and its last output */
    GArray *samples; /* of Sample. An attempt that is not ok keeps only a tool's rows and counts of errors */

    /* The remaining members are the attempt's "notes" in JSON. Each note that seatrial itself reads has a
     * member here, and a row in attempt.c. */
    double paused;               /* seconds that a supporting member spent between its runs, or NaN */
    const char *kernel, *driver; /* interned: the versions where it ran, or NULL */
    int blamed_rank;             /* the rank whose failure ended it, or -1 */
    int revision;                /* that a builtin stated in its summary, or -1 */
    bool wrong_answer;           /* a tool's own check of its results failed */
    Grant *grant;                /* what it really got; NULL if no shim could tell */
    const char *gpu_uuid;        /* interned: the GPU that its summary says it computed on, or NULL */
    Breakdown *breakdown;        /* NULL unless its summary names a device or parts */
    Telemetry *telemetry;        /* NULL if the sensors were off, or it was too brief */
    double metered_watts;        /* its node's mean power, from the power command; or NaN */
    const char *meter_error;     /* interned: why the power command gave no reading, or NULL */
    GArray *transports;          /* of NodeTransport: what carried its collectives; or NULL */
    json_t *notes;               /* NULL, or an object of the notes that only pass through to the result */
} Attempt;

Attempt *attempt_new(void);
void attempt_free(Attempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempt, attempt_free)

/* Sets an outcome other than ok, with its reason. Returns false, as error_set does. */
bool attempt_fail(Attempt *attempt, Outcome outcome, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool attempt_hint(Attempt *attempt, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool attempt_fail_with(Attempt *attempt, Outcome outcome, const Error *error);

void attempt_add_sample(Attempt *attempt, const char *name, double value, const char *unit);
const Sample *attempt_sample(const Attempt *attempt, const char *name);

/* Adds a note that only passes through to the result, and takes VALUE's reference. */
void attempt_note(Attempt *attempt, const char *key, json_t *value);

/* Appends NOTES, which a reader found in the attempt's log, after all the notes that the attempt has. */
void attempt_append_notes(Attempt *attempt, json_t *notes);

json_t *attempt_to_json(const Attempt *attempt);
Attempt *attempt_from_json(const json_t *object, Error **err);
