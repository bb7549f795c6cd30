/* Judges the insides of nodes from their snapshots. docs/health.md lists the rules. */
#pragma once

#include "check/health/since.h"
#include "model/node.h"
#include "node/snapshot.h"

typedef struct {
    Since since;
    const GpuVendor *vendor; /* whose GPUs count; NULL for the first that has any */
    bool gpus_matter;        /* a GPU whose health cannot be read then keeps the node from passing */
} HealthOptions;

/* The node that NOW shows, with its findings. BEFORE is NULL, or is the same node before a load. The result
 * is in POOL and does not point into either, so that thousands of nodes can be judged one at a time. */
Node *health_examine(Pool *pool, const Snapshot *now, const Snapshot *before, const HealthOptions *options);

/* Adds just the findings, to a NODE whose machine is known from elsewhere. */
void health_inspect(Node *node, Pool *pool, const Snapshot *now, const Snapshot *before,
                    const HealthOptions *options);

/* Likewise for a NODE of which nothing is known but what its GPUs' driver said. */
void health_inspect_gpus(Node *node, Pool *pool);

/* Adds what a snapshot showed, as SEEN, to what a scheduler knows of the same NODE. */
void health_merge(Node *node, const Node *seen, Pool *pool);

/* Adds what shows only beside its peers to the findings of each of NODES that has been inspected. It must be
 * called even if there is only one. */
void health_compare(const GPtrArray *nodes, Pool *pool);
