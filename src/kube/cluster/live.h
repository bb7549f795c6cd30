/* Gathers the facts about a cluster from its API server. It only reads. */
#pragma once

#include "kube/cluster/cluster.h"
#include "kube/kube.h"

/* Both functions add a finding to the cluster's survey for anything that they cannot read. */

/* The nodes, with their GPUs. Fails if they cannot be listed. */
bool live_read_nodes(Cluster *cluster, Kube *kube, Error **err);

/* Call this after live_read_nodes. It reads the pods and other objects that show the health of the GPU
 * stack. */
void live_read_stack(Cluster *cluster, Kube *kube);
