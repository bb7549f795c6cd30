/* Reads the tables that `kubectl get` prints for pods, DaemonSets, nodes and a ClusterPolicy, as they are
 * pasted into a support ticket. */
#pragma once

#include "kube/cluster/cluster.h"

bool tables_start(const char *line); /* whether it is a table's header */
void tables_parse(Cluster *cluster, const char *text);
