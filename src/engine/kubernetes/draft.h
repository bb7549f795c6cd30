/* A pod under construction, shared by the files that build it. */
#pragma once

#include "engine/kubernetes/manifest.h"

typedef struct {
    const ManifestInput *input;
    PodSettings pod;
    Pool *pool;
    json_t *annotations, *volumes;
    json_t *mounts;    /* those that sidecars share */
    bool locks_memory; /* as RDMA does */
} Draft;

/* Sets KEY in OBJECT, unless VALUE is null or empty. Takes the reference to VALUE. */
static inline void put(json_t *object, const char *key, json_t *value)
{
    bool empty = json_is_array(value)    ? !json_array_size(value)
                 : json_is_object(value) ? !json_object_size(value)
                                         : !value || json_is_null(value);
    if (!empty)
        json_object_set(object, key, value);
    json_decref(value);
}

/* These escape their text, so that the kubelet does not expand $(NAME) in it. */
json_t *verbatim_words(const char *const *words);
void add_variable(json_t *env, const char *name, const char *value);

/* Adds a volume with SOURCE, whose reference it takes. Returns a new volumeMount of it at TARGET. */
json_t *draft_add_volume(const Draft *draft, const char *name, json_t *source, const char *target);

/* Adds the workload's mounts and its results directory to the draft's shared mounts. */
bool draft_add_mounts(const Draft *draft, Error **err);

/* Adds a volume with the workload's `files:` to MOUNTS. */
bool draft_add_files(const Draft *draft, json_t *mounts, Error **err);

/* Adds the node's RDMA resources to the draft's pod settings, if the workload asks for them. */
void draft_ask_for_rdma(Draft *draft);

/* Changes the workload's security CONTEXT so that it can lock memory for RDMA. */
void draft_allow_locking(const Draft *draft, json_t *context);

/* Adds the environment, profile and patch of the workload's network, if it has one, to the finished POD. */
void draft_add_network(const Draft *draft, json_t *pod);
