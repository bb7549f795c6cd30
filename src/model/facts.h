/* What a run says of itself, its engine and its cases. These describe the figures and decide no verdict. A
 * text that is unknown is NULL, and a number is NaN. */
#pragma once

#include "base/data/json.h"

/* The machine that the runner was on, as node/inventory.h describes it. */
typedef struct {
    const char *hostname, *kernel, *os, *cpu_model, *microcode, *governor;
    double usable_cpus, sockets, gpus, memory;
    json_t *inventory; /* all of it, which reports pass on */
} HostFacts;

/* A runner's start, or its return to a run that was cut short. */
typedef struct {
    const char *version; /* of seatrial */
    double started;      /* a date */
    HostFacts host;
} Arrival;

typedef struct {
    const char *id; /* NULL until the journal's first event has been read */
    const char *suite_hash, *engine;
    bool partial;         /* --only left some workloads out */
    const char *left_out; /* their names, if the journal has them */
    const char *unread;   /* the suite's keys that its engine ignores, or NULL */
    json_t *piped;        /* as the suite had it when the run began */
    bool swept;           /* --sweep gave a key several values */
    bool by_round;        /* its studies pair their runs. Older runs keep the answers that they gave */
    bool hep_score;       /* it is run in hep-score's place */
    bool imported;        /* it is made of other tools' logs */
    json_t *tags;         /* an object of strings, or NULL */
    /* In hep-score's place no shim reads back what the workloads got, so the job says what they were to load.
     */
    struct {
        const char *config_hash;
        double cores;
        const char *cores_basis;
    } hep;
    Arrival arrival;
} RunHeader;

/* From the journal's "resume" or "run" EVENT, into which they point. */
Arrival arrival_from_json(const json_t *event);
RunHeader run_header_from_json(const json_t *event);

/* Where a runner found the run. Its texts are interned, and all are NULL in the journals of older releases.
 */
typedef struct {
    const char *dir, *suite_dir;
    const char *identity,
        *suite_identity; /* of the journal and of the suite's directory: a copy has another */
    const char *work;    /* in the names of containers and jobs: the run's ID, until the run is copied */
} RunHome;

json_t *run_home_to_json(const RunHome *home);
RunHome run_home_from_json(const json_t *object);

#define CORDON_NODE "{node}"

/* Its texts are interned, and engine_facts_clear frees the rest. */
typedef struct {
    const char *version, *context, *namespace, *partition;
    const char *cluster, *cluster_id; /* its address or name, and what tells it from a later one there */
    const char *place;                /* where the workloads ran, if not on the runner's machine */
    char **cordon;                    /* a command that keeps work off the node CORDON_NODE */
    char **uncordon;                  /* one that returns it to service */
    /* If the run was in a reservation that holds suspects: a command that shrinks it to the list CORDON_NODE,
     * and one that ends it. */
    char **reserve, **unreserve;
    const char *cordon_note; /* how a retest reaches such a node, if it cannot simply run there */
    char **imported;         /* the files that were read */
    json_t *tuned;           /* what the tuning agents said of each node's settings */
    const char *unrestored;  /* why some of those settings could not be put back */
} EngineFacts;

void engine_facts_clear(EngineFacts *facts);
json_t *engine_facts_to_json(const EngineFacts *facts);
EngineFacts engine_facts_from_json(const json_t *object);

/* Its texts are interned, and case_facts_clear frees the rest. */
typedef struct {
    const char *image, *digest, *image_id;
    json_t *app, *run_info;                       /* from the workload's summary */
    const char *device, *driver, *version, *blas; /* from APP, once case_facts_update has read it */
} CaseFacts;

void case_facts_clear(CaseFacts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CaseFacts, case_facts_clear)

/* Returns NULL if nothing is known. */
json_t *case_facts_to_json(const CaseFacts *facts);

/* Replaces those facts that OBJECT has. */
void case_facts_update(CaseFacts *facts, const json_t *object);
