/* Reads the ResourceSlices and ResourceClaims of dynamic resource allocation. */
#pragma once

#include "kube/cluster/cluster.h"

void cluster_add_slice(Cluster *cluster, json_t *object);
void cluster_add_claim(Cluster *cluster, json_t *object);
