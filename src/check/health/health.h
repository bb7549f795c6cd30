/* Judges the health of nodes from their snapshots. docs/health.md lists the rules. */
#pragma once

#include "check/health/since.h"
#include "model/node.h"
#include "node/snapshot.h"

typedef struct {
    Since since;
    const GpuVendor *vendor; /* whose GPUs count; NULL for the first that has any */
    bool gpus_matter;        /* If true, a GPU whose health cannot be read keeps the node from passing. */
} HealthOptions;

/* Returns the node that the snapshot NOW shows, with its findings. BEFORE is NULL, or a snapshot of the same
 * node before a load. The result is in POOL and points into neither snapshot, so that thousands of nodes can
 * be judged one at a time. */
Node *health_examine(Pool *pool, const Snapshot *now, const Snapshot *before, const HealthOptions *options);

/* Adds only the findings, for a NODE whose machine has been filled in from another source. */
void health_inspect(Node *node, Pool *pool, const Snapshot *now, const Snapshot *before,
                    const HealthOptions *options);

/* Adds the findings for a NODE of which only the GPU driver's report is known. */
void health_inspect_gpus(Node *node, Pool *pool);

/* Merges SEEN, which health_examine made from a snapshot, into what a scheduler knows about the same NODE. */
void health_merge(Node *node, const Node *seen, Pool *pool);

/* Compares each inspected node in NODES with its peers, and adds the findings. Call it even if there is only
 * one node. */
void health_compare(const GPtrArray *nodes, Pool *pool);
