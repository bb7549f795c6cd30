/* The one model of a machine that cases run on. `check`, the planner and the engines all read it. Each source
 * has one producer: node/machine.h for this machine, kube/cluster/ for Kubernetes, engine/slurm/nodes.h for
 * Slurm. A number that the source does not give is NaN, and a text is NULL. */
#pragma once

#include "gpu/vendor.h"
#include "model/finding.h"

/* A set of identical devices on one node, which a workload can be given. */
typedef struct {
    const GpuVendor *vendor;
    int count;            /* of cards, or of slices. A card that is shared by time counts once */
    bool sliced;          /* each is a part of a card, as with MIG */
    bool by_name;         /* a plain number of GPUs is served from these only if the suite names their kind */
    bool integrated;      /* they are part of the CPU, and `each_gpu: auto` prefers the CPU itself */
    const char *resource; /* on Kubernetes, what a pod asks a device plugin for */
    const char *device_class; /* on Kubernetes with DRA, the class that a pod claims */
    bool for_own_claims;      /* another offer has the same devices, so only pod.claims takes from this one */
    const char **ids;         /* on this machine, each as the vendor's visibility variable names it */
    /* the node also has GPUs of a preferred vendor, so the suite must name this one to get these */
    bool outranked;
    bool narrowed; /* the visibility variable was already set, so a workload may use only IDS */
} GpuOffer;

typedef struct {
    const GpuVendor *vendor; /* NULL if nothing shows a GPU, usable or not */
    double present;          /* the cards that any source shows; 1 if they cannot be counted */
    double usable;           /* those that are healthy, and that their driver or plugin serves */
    double granted;          /* those that we may use, which is what `require:` counts */
    double memory;           /* of the GPU that has the least */
    const char *model;       /* several are joined by " + " */
    const char *driver;      /* its version */
    GPtrArray *offers;       /* of GpuOffer, the preferred one first; NULL if they are unknown */
    bool no_opencl;          /* a builtin that runs there would find none of them through OpenCL */
    const char *why_fewer;   /* why it offers fewer GPUs than it seems to have, as a clause */
    const char *hint;        /* what to do when it offers too few */
} NodeGpus;

typedef struct {
    const char *key, *value;
} Label;

#define CORDON_TAINT "node.kubernetes.io/unschedulable"

/* A taint whose effect keeps pods off the node. */
typedef struct {
    const char *key, *value, *effect;
    const char *text; /* "key=value:effect" */
    bool for_gpus;    /* it is named after a GPU resource, and a pod that takes GPUs usually tolerates it */
} Taint;

typedef struct {
    const char *resource;
    double amount;
} Allocatable;

typedef struct MachineDetails MachineDetails; /* node/machine.h */
typedef struct KubeDetails KubeDetails;       /* kube/cluster/cluster.h */

typedef struct {
    const char *name;                  /* NULL where a scheduler is yet to choose */
    double cpus, memory, disk;         /* what `require:` is compared with */
    double usable_cpus, usable_memory; /* what a workload with no limit should get */
    const char *slot; /* the name of a batch slot's variable, if only that slot limits USABLE_CPUS */
    bool exclusive;   /* the engine promises each job all of the usable CPUs and memory */
    NodeGpus gpus;
    long nics;         /* 0 if unknown */
    double rdma_ports; /* how many are active */

    const char *hardware; /* describes its machine, CPU or GPU. Nodes are peers only if this is equal */
    const char *model;    /* the part of HARDWARE that stays the same if a socket is lost */
    const char *group;    /* its rack, or its value of the label that a workload spans by */
    json_t *serials;      /* an object of strings that tell which machine this is */

    /* The journal keeps none of the remaining members. Any of the pointers may be NULL. */
    bool down, cordoned;
    GArray *labels;      /* of Label */
    GPtrArray *taints;   /* of Taint */
    GArray *allocatable; /* of Allocatable: all that a pod may ask for */
    GPtrArray *findings; /* of Finding: what the source itself says of its health */
    MachineDetails *machine;
    KubeDetails *kube;
} Node;

/* With everything unknown. NAME is not copied. */
Node *node_new(Pool *pool, const char *name);

GpuOffer *node_add_offer(Node *node, Pool *pool, GpuOffer offer);
void node_add_label(Node *node, Pool *pool, const char *key, const char *value); /* neither is copied */
const char *node_label(const Node *node, const char *key);                       /* or NULL */

/* The preferred offer, or NULL. The node of a case has no other. */
static inline const GpuOffer *node_offer(const Node *node)
{
    return array_length(node->gpus.offers) ? node->gpus.offers->pdata[0] : NULL;
}

/* The number of devices in the preferred offer, and the usable CPUs rounded up. Each is 0 if unknown. */
int node_gpu_count(const Node *node);
int node_cpu_count(const Node *node);

/* The journal's form of NODE, for a case that takes its GPUs from OFFER, which may be NULL. What is read back
 * points into OBJECT. */
json_t *node_to_json(const Node *node, const GpuOffer *offer);
Node *node_from_json(const json_t *object, Pool *pool);

/* "8 x Tesla T4 (15 GiB), driver 550.54, 32 CPUs, 118 GiB", as far as is known. The caller frees it. */
char *node_describe(const Node *node);

/* Sets the group of each Node from its LABEL. If LABEL is NULL or SPAN_TOPOLOGY, this uses the narrowest
 * well-known topology label for which two nodes share a value. */
void nodes_group(const GPtrArray *nodes, const char *label);

/* FEW nodes have less hardware than MANY others. Returns whether they are so few that they count as faulty,
 * and not as a model of their own. */
static inline bool nodes_are_outnumbered(guint few, guint many)
{
    return many >= (guint64)few * (few <= 2 ? 2 : 10);
}
