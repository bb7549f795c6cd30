/* Reads Node objects. */
#pragma once

#include "kube/cluster/cluster.h"

void cluster_add_node(Cluster *cluster, json_t *object);
