/* Works out a node's GPUs from its labels, resources and ResourceSlices. */
#pragma once

#include "kube/cluster/cluster.h"

/* A node's devices, as a pod asks for them: a MIG slice or a time slice counts as one. */
typedef struct {
    double capacity, allocatable, used;
    double mig_devices; /* those among the allocatable that have a resource of their own */
} Supply;

Supply node_supply(const Cluster *cluster, const Node *node);
bool node_is_sliced(const Node *node); /* by MIG */

/* Fills in each Node's GPUs, once the Node objects and the ResourceSlices have all been added. */
void cluster_count_gpus(Cluster *cluster);
