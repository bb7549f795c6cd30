/* Reads a node's GPUs from its snapshot: the cards on its bus, and what their driver reported. check/rules/
 * then judges them just as it judges this machine's. */
#pragma once

#include "check/health/health.h"

/* Fills in NODE's GPUs, and its machine's cards and drivers. BEFORE may be NULL. */
void health_read_gpus(Node *node, Pool *pool, const Snapshot *now, const Snapshot *before,
                      const HealthOptions *options);

/* Fills in the GPUs whose health is in sysfs. This is used for a live machine too. */
void health_read_sysfs_gpus(MachineDetails *machine, Pool *pool, const Snapshot *now, const Snapshot *before);

/* Fills in what NODE's scheduler does not know about its GPUs from SEEN, the same node according to its
 * snapshot. Adds a finding if the two disagree. */
void health_merge_gpus(Node *node, const Node *seen, Pool *pool);
