/* The facts about a cluster, boiled down from its objects as they are read, live or from files. */
#pragma once

#include "model/checkup.h"
#include "node/needs.h"

typedef enum {
    LABEL_MODEL,
    LABEL_COUNT,
    LABEL_REPLICAS,
    LABEL_DRIVER,
    LABEL_INSTANCE,
    LABEL_PRESENT,
    LABEL_DEPLOY_PLUGIN, /* set by the GPU Operator */
    LABEL_DEPLOY_DRIVER,
    LABEL_OPERANDS,
    LABEL_GKE,
    LABEL_GKE_PARTITION,
    LABEL_MIG_STATE,
    LABEL_UPGRADE_STATE,
    LABEL_WORKLOAD,
    LABEL_KINDS
} Label;

/* A GPU resource of a device plugin, on one node. */
typedef struct {
    const char *resource;
    Vendor vendor;
    bool mig;
    double capacity, allocatable, used;
} Offer;

/* The newest generation of a DRA driver's pool. */
typedef struct {
    const char *key; /* DRIVER/POOL */
    Vendor vendor;
    json_int_t generation, slices, slices_expected;
    double gpus, mig_devices, tainted, memory;
    const char *model, *driver;
} DevicePool;

/* A part of a GPU stack that runs as a DaemonSet. */
typedef struct {
    const char *pattern; /* for NAMESPACE/NAME */
    const char *title;
    Layer layer;
    bool essential; /* no GPU can be had without it */
} Component;

const Component *component_find(const char *namespace, const char *name);

/* A component's pod. */
typedef struct {
    const Component *component;
    const char *namespace, *pod; /* the namespace may be NULL */
    const char *trouble;         /* "CrashLoopBackOff"; NULL if it is ready */
    const char *stuck_in;        /* its first unfinished init container, or NULL */
} Operand;

typedef struct {
    const Component *component; /* NULL if it is of interest only because its pods take GPUs */
    const char *namespace, *name, *selector;
    long desired, ready;
    bool takes_gpus;
} DaemonSet;

/* How a node suits one placement. */
typedef struct {
    bool admitted;     /* by its name and labels */
    const char *taint; /* the first that keeps the pod off, or NULL */
} Fit;

typedef struct {
    const char *name;
    bool described; /* its Node object was read; otherwise other objects only mention it */
    Fit *fits;      /* one for each placement */
    const char *ready, *ready_reason, *pressure; /* "True", "KubeletReady", "DiskPressure"; may be NULL */
    const char *taint;                           /* the first that keeps pods off unless tolerated, or NULL */
    bool cordoned, sick;                         /* SICK: a label or a taint calls a GPU unhealthy */
    double cpus, memory, disk, gpu_memory;       /* NaN where unknown */
    Vendor card;                                 /* whose GPU its labels show; VENDOR_ANY for none */
    const char *labels[LABEL_KINDS];
    GPtrArray *offers, *pools, *operands;
    long refused_pods;   /* that its kubelet could not give GPUs */
    long nics;           /* with eth0; 0 if unknown. This and the rest are for kube/cluster/network.h */
    GPtrArray *networks; /* the names of the GKE Networks that it offers */
    GPtrArray *daemons;  /* of Daemon; may be NULL */
} ClusterNode;

/* How much of one kind of object was read. */
typedef enum { READ_NONE, READ_DENIED, READ_SOME, READ_ALL } Coverage;

typedef struct {
    const Needs *needs;
    GPtrArray *nodes, *daemon_sets;
    GPtrArray *unplaced;              /* of Operand, whose node is unknown */
    GPtrArray *daemons, *sample_pods; /* of Daemon: the DaemonSets, and one pod of each that has any */
    const char *policy_state;         /* the GPU Operator's own, or NULL */
    GHashTable *runtime_classes;
    Coverage node_objects, pods, sets, slices, claims, classes;
    long objects;                         /* of a kind that is understood */
    GHashTable *by_name, *seen, *claimed; /* CLAIMED counts the allocated devices of each pool */
    GStringChunk *texts;
    Pool *pool;
} Cluster;

Cluster *cluster_new(Pool *pool, const Needs *needs);

/* Takes what matters from a Node, Pod, DaemonSet, ClusterPolicy, GPUCluster, ResourceSlice, ResourceClaim
 * or RuntimeClass, and ignores any other object, or one that was added before. */
void cluster_add(Cluster *cluster, json_t *object);
void cluster_add_operand(Cluster *cluster, const char *node, const Operand *operand); /* NODE may be NULL */
ClusterNode *cluster_node(Cluster *cluster, const char *name);                        /* made if need be */
const char *cluster_text(Cluster *cluster, const char *text);                         /* a lasting copy */

/* A node's devices, as a pod asks for them: a MIG slice or a time slice counts as one. */
typedef struct {
    double capacity, allocatable, used;
    double mig_devices; /* those among the allocatable that have a resource of their own */
} Supply;

Supply node_supply(const Cluster *cluster, const ClusterNode *node);
/* Of those, how many a pod of PLACEMENT could ask for. NaN if unknown. */
double node_gpus_for(const Cluster *cluster, const ClusterNode *node, const Placement *placement);
Vendor node_vendor(const ClusterNode *node); /* VENDOR_ANY if nothing suggests that it has a GPU */
double node_label_number(const ClusterNode *node, Label label); /* or NaN */
bool node_is_sliced(const ClusterNode *node);                   /* by MIG */
Equipment node_equipment(const Cluster *cluster, const ClusterNode *node);
