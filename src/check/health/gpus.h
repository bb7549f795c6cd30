/* A node's GPUs as its snapshot shows them: the cards on its bus, and what their driver said. check/rules/
 * then judges those as it does this machine's. */
#pragma once

#include "check/health/health.h"

/* Fills in NODE's GPUs, and its machine's cards and drivers. BEFORE may be NULL. */
void health_read_gpus(Node *node, Pool *pool, const Snapshot *now, const Snapshot *before,
                      const HealthOptions *options);

/* Likewise for the GPUs whose health is in sysfs, on a live machine too. */
void health_read_sysfs_gpus(MachineDetails *machine, Pool *pool, const Snapshot *now, const Snapshot *before);

/* Fills in what NODE's scheduler does not know of its GPUs, and holds it to what the snapshot has SEEN. */
void health_merge_gpus(Node *node, const Node *seen, Pool *pool);
