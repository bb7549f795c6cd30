/* A summary of a Kubernetes cluster's Nodes and the state of its GPU stack. It is built up from the cluster's
 * objects as they are read, live or from files. */
#pragma once

#include "model/survey.h"

#define DRA_API "/apis/resource.k8s.io"

#define LABEL_INSTANCE_TYPE "node.kubernetes.io/instance-type"
#define LABEL_GKE_ACCELERATOR "cloud.google.com/gke-accelerator"

/* A GPU resource of a device plugin, on one node. */
typedef struct {
    const char *resource;
    const GpuVendor *vendor;
    bool mig;
    bool stale; /* it is left from an earlier configuration, and its capacity has been set to 0 */
    double capacity, allocatable, used;
} PluginResource;

/* The newest generation of a DRA driver's pool. */
typedef struct {
    const char *key; /* DRIVER/POOL */
    const GpuVendor *vendor;
    json_int_t generation, slices, slices_expected;
    double gpus, mig_devices, tainted, memory;
    /* MIG devices that already exist, as opposed to possible ways to partition a GPU. */
    double fixed_mig_devices;
    const char *model, *driver;
} DevicePool;

/* A part of a GPU stack that runs as a DaemonSet. */
typedef struct {
    const char *title;
    Layer layer;
    bool essential; /* no GPU can be had without it */
} Component;

/* The operator runs as a Deployment, on a node that may have no GPU. */
extern const Component gpu_operator;

const Component *component_find(const char *namespace, const char *name);

#define STAGE_CUDA "cuda-validation"
#define STAGE_UNKNOWN "one of its checks" /* the validator's stage, when kubectl's table does not name it */

/* A component's pod. */
typedef struct {
    const Component *component;
    const char *namespace, *pod; /* the namespace may be NULL */
    const char *trouble;         /* "CrashLoopBackOff"; NULL if it is ready */
    const char *stuck_in;        /* its first unfinished init container, or NULL */
    bool failed;                 /* that container has ended with an error, though it may be running again */
} Operand;

typedef struct {
    const Component *component; /* NULL if it is of interest only because its pods take GPUs */
    const char *namespace, *name, *selector;
    long desired, ready;
    bool takes_gpus;
} DaemonSet;

/* One of a node's status.conditions. A text that it lacks is empty. */
typedef struct {
    const char *type, *status, *reason, *message;
} NodeCondition;

/* What only Kubernetes says of a Node. */
struct KubeDetails {
    bool described;                   /* its Node object was read; otherwise other objects only mention it */
    const char *ready, *ready_reason; /* "True", "KubeletReady"; may be NULL */
    GPtrArray *conditions;            /* of NodeCondition: all but Ready. May be NULL */
    bool sick;                        /* a label or a taint calls a GPU unhealthy */
    const GpuVendor *card;            /* the GPU vendor that its labels show, or NULL */
    const char *model;                /* the GPU model that its labels show, or NULL */
    /* By its labels, how many cards it has and how many pods may share each; or NaN. */
    double labelled, replicas;
    GPtrArray *resources, *pools, *operands; /* of PluginResource, DevicePool and Operand */
    long refused_pods;                       /* pods to which its kubelet could not give GPUs */
    GPtrArray *networks;                     /* the names of the GKE Networks that it offers */
    GPtrArray *daemons;                      /* of Daemon; may be NULL */
    GPtrArray *images;                       /* every name of each image that it lists; may be NULL */
    bool lists_all_images;                   /* a kubelet lists only its largest ones */
    /* Its smallest image, which is usually the pod sandbox image; or NULL. */
    const char *small_image;
};

/* How much of one kind of object was read. */
typedef enum { READ_NONE, READ_DENIED, READ_SOME, READ_ALL } Coverage;

struct Cluster {
    const SuiteNeeds *needs;
    Survey *survey; /* has its nodes */
    GPtrArray *daemon_sets;
    GPtrArray *unplaced;              /* of Operand, whose node is unknown */
    GPtrArray *operator_pods;         /* of Operand: the GPU Operator's own pods */
    GPtrArray *daemons, *sample_pods; /* of Daemon: the DaemonSets, and one pod of each that has any */
    const char *policy_state;         /* the GPU Operator's own, or NULL */
    const char *dra_version;          /* of the API that served its ResourceSlices, or NULL */
    GHashTable *runtime_classes;
    Coverage node_objects, pods, sets, slices, claims, classes;
    bool away;                  /* the server has stopped answering, so asking more would only add waits */
    long objects;               /* how many objects of a known kind were read */
    GHashTable *seen, *claimed; /* CLAIMED counts the allocated devices of each pool */
    GStringChunk *texts;
    Pool *pool;
};

/* In the pool of NEEDS. */
Cluster *cluster_new(const SuiteNeeds *needs);

/* Takes what matters from a Node, Pod, DaemonSet, ClusterPolicy, GPUCluster, ResourceSlice, ResourceClaim
 * or RuntimeClass, and ignores any other object, or one that was added before. */
void cluster_add(Cluster *cluster, json_t *object);
