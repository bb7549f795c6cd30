/* What `seatrial check` found: for each node, how each layer of its stack stands. */
#pragma once

#include "model/result.h"

/* From the bottom up: a broken layer usually breaks those above it too. */
typedef enum {
    LAYER_ACCESS,
    LAYER_NODE,
    LAYER_HARDWARE,
    LAYER_LABELS,
    LAYER_DRIVER,
    LAYER_ECC,
    LAYER_CLOCKS,
    LAYER_PCIE,
    LAYER_FABRIC,
    LAYER_RUNTIME,
    LAYER_PLUGIN,
    LAYER_OPERATOR,
    LAYER_NETWORK,
    LAYER_OPENCL,
    LAYER_CAPACITY,
    LAYER_SCHEDULING,
    LAYER_PROCESSES,
    LAYER_LOAD,
    LAYER_GOVERNOR,
    LAYER_QUOTA,
    LAYER_DISK,
    LAYER_ULIMITS,
    LAYER_ENGINE,
    LAYER_IMAGES,
    LAYER_REQUIRE,
    LAYER_PROBE,
} Layer;

/* From best to worst. */
typedef enum {
    HEALTH_PASS,
    HEALTH_UNKNOWN,
    HEALTH_WARN,
    HEALTH_UNVERIFIED, /* shown as unknown, but the check cannot pass without knowing */
    HEALTH_FAIL,
} Health;

const char *layer_name(Layer layer);
const char *health_name(Health health);

typedef struct {
    Layer layer;
    Health health;
    const char *message; /* never names the node, so that alike nodes have the same */
    const char *hint;    /* may be NULL */
} Finding;

/* What `require:` is compared with. NaN or NULL where unknown. */
typedef struct {
    double cpus, memory, disk;
    double gpus;           /* those that can be used */
    double gpu_memory;     /* of the smallest */
    const char *gpu_model; /* several are joined by " + " */
    const char *driver;
} Equipment;

extern const Equipment equipment_unknown;

typedef struct Checkup Checkup;

/* A node, or the cluster as a whole. */
typedef struct {
    Checkup *checkup;
    const char *name;
    Equipment equipment;
    GPtrArray *findings; /* of Finding; by layer once the checkup is finished */
    Health health;       /* the worst of them */
    bool open;           /* a scheduler that is free to choose could put a workload here */
    int group;
} Subject;

struct Checkup {
    Subject *whole;
    GPtrArray *nodes; /* of Subject */
    Pool *pool;
    GStringChunk *texts;

    /* Once finished: */
    GPtrArray *groups; /* of arrays of alike nodes; the worst first, then the largest */
    Verdict verdict;
    const Finding *cause;   /* the lowest finding that decided a verdict other than pass */
    const Subject *culprit; /* the first to have it */
};

Checkup *checkup_new(void);
void checkup_free(Checkup *checkup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkup, checkup_free)

Subject *checkup_add_node(Checkup *checkup, const char *name, const Equipment *equipment);
void checkup_finish(Checkup *checkup);

/* The text may come from a cluster or a file: it is made into one printable line. */
void subject_note(Subject *subject, Layer layer, Health health, const char *format, ...) G_GNUC_PRINTF(4, 5);
void subject_hint(Subject *subject, const char *format, ...) G_GNUC_PRINTF(2, 3); /* for the last note */
void subject_note_error(Subject *subject, Layer layer, Health health, const Error *error);

/* Whether LAYER has a finding of at least HEALTH. */
bool subject_has(const Subject *subject, Layer layer, Health health);

/* The nodes with a finding that reads like FINDING, as Subject. The caller frees the array. */
GPtrArray *checkup_nodes_with(const Checkup *checkup, const Finding *finding);

/* {layer, status, message, hint}, and the names of NODES unless that is NULL. */
json_t *finding_to_json(const Finding *finding, const GPtrArray *nodes);

/* "8 x Tesla T4 (15 GiB), driver 550.54, 32 CPUs, 118 GiB", as far as is known. The caller frees it. */
char *equipment_describe(const Equipment *equipment);
