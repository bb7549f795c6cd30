/* Everything that has happened in a run: the journal's events, folded together. The runner applies
 * each event as it writes it, so a live record and one read back from disk cannot differ. */
#pragma once

#include "model/attempt.h"
#include "model/node.h"

enum { RUN_FORMAT = 1 };

/* Parameters that the plan adds. */
#define PARAM_NEIGHBOUR "neighbour"
#define PARAM_RETEST "retest"

#define CORDON_NODE "{node}" /* in the words of "cordon", among an engine's facts */

typedef struct Case Case;

typedef struct {
    long id;     /* counts the run's steps, from 0 */
    long number; /* counts its case's steps, from 0 */
    Case *bench_case;
    bool warmup;
    bool ended;
    /* Once it has ended: */
    Outcome outcome;
    double seconds;       /* from start to end, with all overhead */
    GPtrArray *attempts;  /* of Attempt: the measured members, then the supporting ones */
    const Attempt *cause; /* the one that decided an outcome other than ok */
} Step;

struct Case {
    int index;
    const Workload *workload;
    json_t *params; /* an object of strings */
    EachGpu each_gpu;
    Node node;             /* the first of its team */
    GPtrArray *team;       /* of Node: one, unless the workload spans nodes */
    GPtrArray *neighbours; /* of Workload: those that `interference` puts beside it */
    const char *landed; /* with `interference`, the node that a scheduler chose first, and that it keeps to */

    const char *label; /* "encode cpus=2 on node1" */

    GPtrArray *steps;             /* of Step, in order; only the last can be open */
    long warmups, runs, failures; /* how many steps ended as each */
    double seconds;               /* spent on its steps */
    bool blocked;                 /* it could not be started, and has not been resumed since */
    const json_t *barred;         /* the failed check that keeps it from running, or NULL */
    json_t *facts;                /* an object: its image and digest, and its summary's app and run_info */
};

typedef struct {
    const Suite *suite;
    json_t *header;   /* the "run" event: id, version, started, host... */
    json_t *resumes;  /* an array of the "resume" events */
    json_t *engine;   /* what the engine said of itself, or NULL */
    json_t *findings; /* an array of {layer, status, message, hint, nodes}, from the latest checks */
    json_t *halt;     /* {message, hint} if the runner gave up, and has not been resumed since */
    json_t *fleet;    /* by workload, an array of the nodes from which its later rounds are made */

    GHashTable *tuned; /* of TunedNode, by name: the settings that were last in force. May be NULL */
    GPtrArray *cases;  /* of Case; empty until the run has been planned */
    GPtrArray *steps;  /* of Step, by id */
    long failed_cases; /* those out of retries */
    double ended;      /* a date; 0 while unfinished */
    Pool *pool;
} Record;

Record *record_new(const Suite *suite);
void record_free(Record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_free)

/* The events are listed in docs/architecture.md. One that does not fit the record so far is an error. */
bool record_apply(Record *record, json_t *event, Error **err);

static inline bool record_is_planned(const Record *record)
{
    return record->cases->len || record->fleet;
}

static inline const char *record_engine_name(const Record *record)
{
    return json_at(record->header, "origin.import") ? "import" : record->suite->engine.type;
}

/* Whether it gives samples. */
static inline bool step_counts(const Step *step)
{
    return step->ended && step->outcome == OUTCOME_OK && !step->warmup;
}

/* Its label, had it only PARAMS. The caller frees it. */
char *case_label(const Case *bench_case, json_t *params);

/* The names of its team, with spaces between; failing that, of the node that it last ran on. The caller frees
 * it. */
char *case_nodes(const Case *bench_case);

/* One that is slowed on purpose, or was picked for being slow, is no part of the score. */
static inline bool case_is_scored(const Case *bench_case)
{
    return !bench_case->neighbours && !json_object_get(bench_case->params, PARAM_RETEST);
}

static inline bool case_out_of_retries(const Case *bench_case)
{
    return bench_case->failures > bench_case->workload->policy.retries;
}

/* Its step that has started and not ended, or NULL. */
Step *case_open_step(const Case *bench_case);
