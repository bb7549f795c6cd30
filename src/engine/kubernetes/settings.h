/* The parts of a suite that only Kubernetes reads. docs/kubernetes.md explains each key. */
#pragma once

#include "base/data/fields.h"
#include "base/data/json.h"

typedef struct {
    const char *key, *value, *effect; /* each matches any if NULL */
    const char *match;                /* Kubernetes' operator, or NULL */
} Toleration;

/* Exactly one of the two names is set. */
typedef struct {
    const char *from_template, *name; /* of a ResourceClaimTemplate, or of a ResourceClaim */
} DeviceClaim;

typedef struct {
    const char *name, *image;
    const char **command, **args;
    json_t *env;
    const char **ready; /* a command that succeeds once it is ready */
    long ready_port;
} Sidecar;

typedef struct Network Network;

/* A workload's `pod:`, or the one under `engine:` that every workload starts from. */
typedef struct {
    json_t *node_selector;
    GPtrArray *tolerations; /* of Toleration */
    const char *runtime_class, *service_account;
    const char **pull_secrets;
    json_t *requests, *limits;
    const char *gpu_resource;
    GPtrArray *claims; /* of DeviceClaim */
    bool host_network, privileged;
    const char *user; /* a number, or "image" */
    json_t *labels, *annotations;
    GPtrArray *sidecars;      /* of Sidecar */
    const char *keep_results; /* the target of one of the workload's mounts */
    json_t *patch;
    const Network *network; /* the workload's `network:`, or NULL */
} PodSettings;

typedef struct {
    const char *file; /* relative to the suite's directory */
    double timeout;
    bool keep;
} SetupStep;

/* Keys of `engine:`. */
typedef struct {
    const char *context, *namespace;
    double queue_timeout; /* not above 0 if unset */
    double linger, keep_for;
    const char *shim_image;
    bool plain_http, unprivileged_snapshots;
    GPtrArray *setup; /* of SetupStep */
    PodSettings pod;
} KubernetesSettings;

extern const Shape kubernetes_shape, pod_shape;
