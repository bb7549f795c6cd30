/* Reads Pods and DaemonSets: the parts of the GPU stack, and whatever holds GPUs. */
#pragma once

#include "kube/cluster/cluster.h"

void cluster_add_pod(Cluster *cluster, json_t *object);
void cluster_add_daemon_set(Cluster *cluster, json_t *object);
void cluster_add_operand(Cluster *cluster, const char *node, const Operand *operand); /* NODE may be NULL */
