/* The parts of a suite that ask a question of several cases together. */
#pragma once

#include "base/data/json.h"

typedef enum { INTERFERENCE_NONE, INTERFERENCE_PAIRS, INTERFERENCE_ALL } InterferenceMode;

typedef struct {
    InterferenceMode mode;
    const char **workloads; /* NULL for every workload that is not another's server */
    bool self;              /* in pairs, each also runs beside itself */
} Interference;

/* In `against`, this names a workload, unless it is the key of a matrix. */
#define AGAINST_WORKLOAD "workload"

/* How a workload's nodes are put into teams, each of which runs it as one. */
typedef struct {
    long nodes;     /* in each team; -1 for all, 0 if it does not span */
    const char *by; /* in place of NODES: a node label, or SPAN_TOPOLOGY */
    long rounds;    /* the most rounds in which a fleet's pairs meet before any retest; 0 for no limit */
} Span;

#define SPAN_TOPOLOGY "topology"

static inline bool spans(const Span *span)
{
    return span->nodes || span->by;
}

typedef struct {
    bool enabled;
    double effect;  /* the least shortfall from its peers that makes a node a suspect; 0 for the default */
    bool all_pairs; /* the first rounds cover every pair */
    const char *topology; /* the label that names a node's rack; NULL for the first known one */
    /* by class and metric, {count, median, deviation, revision}. It replaces the run's own peers */
    json_t *baseline;
    bool skip_snapshots;
    bool skip_repeats; /* a team does not run what it has run already as another workload */
    /* the share of the pairs' figure that a larger team must reach; 0 for the default */
    double share_of_pairs;
    bool tiered;    /* the network is designed to be slower between racks than within one */
    json_t *retest; /* what a retest must know of the first run, as fleet/retest.c writes it; or NULL */
} FleetSettings;

/* Whether this is a retest, and NODE, which may be NULL, is one of those that it is to clear. */
static inline bool fleet_retests_node(const FleetSettings *fleet, const char *node)
{
    return node && json_object_get(json_at(fleet->retest, "suspects"), node);
}
