/* Gathers the facts about a cluster from its API server. It only reads. */
#pragma once

#include "kube/cluster/cluster.h"
#include "kube/kube.h"

/* Each notes what it cannot read among the findings of the cluster's survey. */

/* The nodes, with their GPUs. Fails if they cannot be listed. */
bool live_read_nodes(Cluster *cluster, Kube *kube, Error **err);

/* After that: the pods and the rest that tell how the nodes' GPU stack fares. */
void live_read_stack(Cluster *cluster, Kube *kube);
