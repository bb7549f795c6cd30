/* The facts that a workload's `network:` is checked against: the nodes' NICs, and the DaemonSets that serve
 * them. */
#pragma once

#include "kube/cluster/cluster.h"

/* A DaemonSet that some network of the suite names, or one of its pods. */
typedef struct {
    const char *set, *namespace;
    const char *image; /* of the init container that does an installer's work; may be NULL */
    const char *pod;   /* the pod's name, or NULL for the DaemonSet */
    const char *trouble;
    const char *selector; /* of the DaemonSet's pods */
} Daemon;

/* Each ignores an object that no network of the suite is concerned with. */
void network_add_node(Cluster *cluster, Node *node, const json_t *object);
void network_add_pod(Cluster *cluster, const json_t *object, const char *trouble);
void network_add_set(Cluster *cluster, const json_t *object, const DaemonSet *set);

const Daemon *daemon_find(const GPtrArray *daemons, const char *set); /* a healthy one if there is any */
