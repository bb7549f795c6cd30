/* What a pod and its node need in order to use the GPUs' own NICs. docs/gke.md explains each key. */
#pragma once

#include "model/pod.h"

/* A version of the NCCL plugin that the network's installer provides, and the sidecar that works with it. */
typedef struct {
    const char *plugin, *sidecar;
    const char **args;
} Release;

struct Network {
    const char *name, *description, *machine_type;
    /* GPUS is 0, except on GKE, where the network moves all of a node's NICs into one pod. */
    long gpus, nics, rdma_nics, mtu;
    json_t *daemon_sets;  /* maps each DaemonSet's name to the address of its manifest */
    const char **devices; /* patterns for the resource that brings the RDMA devices; the first offered wins */
    const char *installer;
    GPtrArray *releases; /* of Release */
    const char *plugin;
    const char *profile;
    json_t *env;
    GPtrArray *mounts; /* of Mount */
    PodSettings pod;
};

const Release *network_release(const Network *network, const char *plugin); /* or NULL */

/* The sidecar whose image and arguments depend on the release, or NULL. */
Sidecar *network_sidecar(const Network *network);

/* The GKE Networks that POD asks for besides the default one, as a new object: {"eth1": "vpc1"}. NULL if the
 * annotation that lists them is malformed. */
json_t *network_interfaces(const PodSettings *pod);
