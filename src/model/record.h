/* Everything that has happened in a run: the journal's events, folded together. The runner applies
 * each event as it writes it, so a live record and one read back from disk cannot differ. */
#pragma once

#include "model/attempt.h"
#include "model/facts.h"
#include "model/snapshots.h"

enum { RUN_FORMAT = 1 };

/* Parameters that the plan adds to those of a workload's matrix, so that its cases have different names. What
 * they mean is in a Case's own members. */
#define PARAM_NEIGHBOUR "neighbour"
#define PARAM_RETEST "retest"
#define PARAM_GPU "gpu"
#define PARAM_DEVICE "device"
#define PARAM_SLICE "slice"

typedef struct Case Case;
typedef struct Checkup Checkup; /* model/checkup.h */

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
    const Attempt *cause; /* the attempt that decided an outcome other than ok */
} Step;

/* The cases that are compared with one base. They run in step, a round at a time, so that the Nth run of each
 * makes a pair with the Nth of the base. */
typedef struct {
    Case *base;       /* NULL if the run has no such case */
    GPtrArray *cases; /* of Case, with the base among them */
    double threshold; /* the suite's fail_on_regression */
    long compared;    /* how many cases in the whole run are compared with a base */
} Pairing;

/* Caches the last answer of the rule for repeating until precise, which is costly to work out. */
typedef struct {
    long steps; /* how many steps had ended when it was worked out */
    bool enough;
} PrecisionCheck;

struct Case {
    int index;                    /* among the record's cases, or among its snapshots */
    const SnapshotCase *snapshot; /* NULL unless the case takes a snapshot in place of measuring */
    const Workload *workload;
    json_t *params;        /* an object of strings: its matrix's values, then those that the plan adds */
    Needs needs;           /* what it needs on each node that has a measured member */
    int gpu;               /* with `each_gpu: singly`, the index of its GPU; otherwise -1 */
    int retest;            /* the round, if it tries a fleet's suspects again; otherwise 0 */
    Node node;             /* the first of its team */
    GPtrArray *team;       /* of Node: one, unless the workload spans nodes */
    GPtrArray *neighbours; /* of Workload: those that `interference` puts beside it */
    Pairing *pairing;      /* NULL unless the suite has `against` */
    /* if it must share a node with other cases, the node that a scheduler chose for the first of them */
    const char *chosen_node;

    const char *label; /* "encode cpus=2 on node1" */

    GPtrArray *steps;             /* of Step, in order; only the last can be open */
    long warmups, runs, failures; /* how many of its steps were warm-ups, measured runs and failures */
    double seconds;               /* spent on its steps */
    int revision; /* that all its samples came from; 0 until it has one, and 1 if the workload states none */
    long wanted_runs; /* in place of its `repeat`, once `resume --runs` has added some; or 0 */
    PrecisionCheck *precision_check;
    bool by_round; /* as its run's header says, unless that run was imported */
    bool blocked;  /* it could not be started, or its set-up is at fault, and it has not been resumed since */
    const Step *disproved; /* the first step that gave a wrong answer, which no retry can undo; or NULL */
    const Finding *barred; /* the failed check that keeps it from running, or NULL */
    CaseFacts facts;
};

typedef struct {
    const Suite *suite;
    RunHeader header;
    GPtrArray *resumes; /* of RunnerStart */
    RunHome home;       /* the last runner's */
    bool engine_opened;
    EngineFacts engine;
    GPtrArray *findings;     /* of RunFinding, from the latest checks; NULL before the first */
    Error halt;              /* has a message if the runner gave up, and has not been resumed since */
    GHashTable *later_nodes; /* see record_later_nodes; NULL unless some workload waits for a later stage */

    GHashTable *tuned;    /* of TunedNode, by name: the settings that were last in force. May be NULL */
    GPtrArray *cases;     /* of Case; empty until the run has been planned */
    GPtrArray *snapshots; /* of Case */
    /* What the snapshots show, or NULL if there are none. The journal has only their paths, so run/health.h
     * reads them. */
    const Checkup *health;
    GPtrArray *steps;  /* of Step, by id, of the cases and the snapshots alike */
    long added_runs;   /* to each case, by `resume --runs` */
    long failed_cases; /* how many cases are out of retries */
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
    return record->cases->len || record->later_nodes;
}

/* The Nodes from which a fleet's later stages of WORKLOAD are made, or NULL. */
static inline const GPtrArray *record_later_nodes(const Record *record, const Workload *workload)
{
    return record->later_nodes ? g_hash_table_lookup(record->later_nodes, workload->name) : NULL;
}

/* NULL if it has no such step. */
static inline const Step *record_find_step(const Record *record, long id)
{
    return id >= 0 && id < record->steps->len ? record->steps->pdata[id] : NULL;
}

static inline const char *record_engine_name(const Record *record)
{
    return record->header.imported ? "import" : record->suite->engine.type;
}

/* Whether the step gives samples. */
static inline bool step_counts(const Step *step)
{
    return step->ended && step->outcome == OUTCOME_OK && !step->warmup;
}

/* The label that the case would have with PARAMS as its parameters. The caller frees it. */
char *case_label(const Case *bench_case, json_t *params);

/* The names of its team, with spaces between; failing that, of the node that it last ran on. The caller frees
 * it. */
char *case_nodes(const Case *bench_case);

/* A case that is slowed on purpose, or was picked for being slow, is no part of the score. */
static inline bool case_is_scored(const Case *bench_case)
{
    return !bench_case->neighbours && !bench_case->retest;
}

/* Whether it has a sample from a builtin. A suite may also start one with a command of its own, and then only
 * the summary says so. */
static inline bool case_has_revision(const Case *bench_case)
{
    return bench_case->revision &&
           (bench_case->workload->builtin || json_object_get(bench_case->facts.app, "builtin"));
}

/* Whether the node at that INDEX of its team has measured members. A client's other nodes have only servers.
 */
static inline bool case_measures_on(const Case *bench_case, guint index)
{
    return index == 0 || workload_has_ranks(bench_case->workload);
}

/* Whether `each_gpu: auto` chose the CPU because the engine showed no GPU on the node. */
static inline bool case_fell_to_cpu(const Case *bench_case)
{
    const Workload *workload = bench_case->workload;
    return workload->each_gpu == EACH_GPU_AUTO && !bench_case->needs.each_gpu &&
           !json_object_get(workload->matrix, PARAM_DEVICE);
}

/* The case's parameters without the GPU's index and the retest's round, which the plan adds only to tell
 * peers apart. The caller releases the object. */
json_t *case_like_params(const Case *bench_case);

static inline bool case_out_of_retries(const Case *bench_case)
{
    return bench_case->disproved || bench_case->failures > bench_case->workload->policy.retries;
}

/* Whether it can be run no further, for now or for good. */
static inline bool case_is_stuck(const Case *bench_case)
{
    return bench_case->barred || bench_case->blocked || case_out_of_retries(bench_case);
}

/* NULL if the case has no step. */
static inline Step *case_last_step(const Case *bench_case)
{
    return bench_case->steps->len ? bench_case->steps->pdata[bench_case->steps->len - 1] : NULL;
}

/* Its step that has started and not ended, or NULL. */
Step *case_open_step(const Case *bench_case);

/* The breakdown of the first attempt in the case's latest step that gave samples, or NULL. */
const Breakdown *case_breakdown(const Case *bench_case);
