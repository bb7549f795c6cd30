/* What a run records about itself, its engine and its cases. A text that is unknown is NULL, and an unknown
 * number is NaN. */
#pragma once

#include "base/data/json.h"

/* The machine that the runner was on, as node/inventory.h describes it. */
typedef struct {
    const char *hostname, *kernel, *os, *cpu_model, *microcode, *governor;
    double usable_cpus, sockets, gpus, memory;
    json_t *inventory; /* the whole description, which reports pass on */
} HostFacts;

/* A runner's start, or its return to a run that was cut short. */
typedef struct {
    const char *version; /* of seatrial */
    double started;      /* a date */
    HostFacts host;
} RunnerStart;

typedef struct {
    const char *id; /* NULL until the journal's first event has been read */
    const char *suite_hash, *engine;
    bool partial;         /* --only left some workloads out */
    const char *left_out; /* their names, if the journal has them */
    const char *unread;   /* the suite's keys that its engine ignores, or NULL */
    json_t *piped;        /* the suite's PIPED when the run began */
    bool swept;           /* --sweep gave a key several values */
    /* its studies compare cases round by round. Older runs lack this, and keep their answers */
    bool by_round;
    bool hep_score; /* it is run in hep-score's place */
    bool imported;  /* it is made of other tools' logs */
    json_t *tags;   /* an object of strings, or NULL */
    /* In hep-score mode no shim reads back what the workloads got, so the job records how many cores they
     * were told to load. */
    struct {
        const char *config_hash;
        double cores;
        const char *cores_basis;
    } hep;
    RunnerStart start;
} RunHeader;

/* These read the journal's "run" or "resume" EVENT. The results point into EVENT. */
RunnerStart runner_start_from_json(const json_t *event);
RunHeader run_header_from_json(const json_t *event);

/* Where the run and its suite were when a runner last opened it. The texts are interned, and are all NULL in
 * the journals of older releases. */
typedef struct {
    const char *dir, *suite_dir;
    const char *identity,
        /* identify the journal's file and the suite's directory; a copy has different ones */
        *suite_identity;
    /* goes into the names of containers and jobs. It is the run's ID until the run is copied */
    const char *work;
} RunHome;

json_t *run_home_to_json(const RunHome *home);
RunHome run_home_from_json(const json_t *object);

#define CORDON_NODE "{node}"

/* Its texts are interned, and engine_facts_clear frees the rest. */
typedef struct {
    const char *version, *context, *namespace, *partition;
    /* the cluster's address or name, and an ID that changes if it is made anew */
    const char *cluster, *cluster_id;
    const char *place; /* where the workloads ran, if not on the runner's machine */
    char **cordon;     /* a command that keeps work off the node CORDON_NODE */
    char **uncordon;   /* a command that returns that node to service */
    /* If the run was in a reservation for suspects: a command that shrinks the reservation to the nodes
     * listed in CORDON_NODE, and a command that ends it. */
    char **reserve, **unreserve;
    const char *cordon_note; /* how a retest can reach a cordoned node, if it cannot simply run there */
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
