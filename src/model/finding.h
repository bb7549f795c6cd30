/* One thing that a check found, about one layer of a node's stack. */
#pragma once

#include "base/data/json.h"

/* From the bottom up: a broken layer usually breaks those above it too. */
typedef enum {
    LAYER_ACCESS,
    LAYER_NODE,
    LAYER_HARDWARE,
    LAYER_CHASSIS,
    LAYER_MEMORY,
    LAYER_KERNEL,
    LAYER_LABELS,
    LAYER_DRIVER,
    LAYER_ECC,
    LAYER_CLOCKS,
    LAYER_PCIE,
    LAYER_FABRIC,
    LAYER_RDMA,
    LAYER_PEERS,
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
    LAYER_COUNT
} Layer;

/* From best to worst. */
typedef enum {
    HEALTH_PASS,
    HEALTH_UNKNOWN,
    HEALTH_WARN,
    HEALTH_UNVERIFIED, /* shown as unknown, but the check cannot pass without knowing */
    HEALTH_FAIL,
} Health;

/* Whether a warning keeps a fleet's run from accepting the node. Acceptance is stricter than a check, since a
 * machine in service can tolerate faults that a buyer should refuse. */
typedef enum {
    REFUSE_NEVER,
    REFUSE_IF_ODD, /* unless most nodes of its model have a warning with the same hint, as if by design */
    REFUSE_ALWAYS,
} Refusal;

const char *layer_name(Layer layer);
const char *health_name(Health health);

typedef struct {
    Layer layer;
    Health health;
    const char *message; /* never names the node, so that nodes with the same fault have the same message */
    const char *hint;    /* may be NULL */
    Refusal refusal;
} Finding;

/* Appends a Finding in POOL to FINDINGS, and returns it so that it can be given a hint. */
Finding *findings_add(GPtrArray *findings, Pool *pool, Layer layer, Health health, const char *format, ...)
    G_GNUC_PRINTF(5, 6);
void findings_add_error(GPtrArray *findings, Pool *pool, Layer layer, Health health, const Error *error);

/* {layer, status, message, hint}, and the names in NODES unless that is NULL. */
json_t *finding_to_json(const Finding *finding, const GPtrArray *nodes);

/* A finding of the checks before a run. One that fails keeps the cases on its nodes from running, or every
 * case if it names no node. */
typedef struct {
    Finding finding;   /* its message stands alone: it starts with the layer and the nodes */
    GPtrArray *nodes;  /* of names */
    bool of_selection; /* it is about the number of nodes, so it fails the run but stops no case */
} RunFinding;

/* To and from the JSON array of a "checks" event. The findings that are read point into ARRAY. */
json_t *run_findings_to_json(const GPtrArray *findings);
GPtrArray *run_findings_from_json(const json_t *array, Pool *pool);

/* For "not covered" claims: what a check cannot see without a snapshot. */
#define UNSEEN_IN_A_CLUSTER "the insides of the nodes, such as their kernel logs and network ports"
#define UNSEEN_ON_A_MACHINE "the kernel log and the network ports"
