/* What a case asks of a node, and whether a node has it. `check` and `run` both decide with needs_fit, so
 * they cannot disagree. */
#pragma once

#include "model/node.h"
#include "model/suite.h"

typedef struct {
    const Workload *workload; /* NULL for a check without a suite, or for a pod that already exists */
    const PodSettings *pod;
    Resources resources;     /* with the case's parameters in place of the workload's own */
    EachGpu each_gpu;        /* AUTO only until needs_settle */
    long gpus;               /* the fewest GPUs that will do; 0 if it runs on the CPU */
    bool names_gpu;          /* it is a builtin whose own arguments say --device cuda */
    const GpuVendor *vendor; /* NULL for any */
    bool any_work;           /* there is no suite, so it stands for any workload, with GPUs or without */
    /* once a case is planned, the kind of device that it must keep using; otherwise NULL */
    const GpuOffer *planned;
} Needs;

/* For one case, whose PARAMS may be NULL. */
Needs needs_of_case(const Workload *workload, const json_t *params, Pool *pool);

/* For all of a workload's cases: the most that any of them takes. WORKLOAD may be NULL. */
Needs needs_of_workload(const Workload *workload, Pool *pool);

/* Decides `each_gpu: auto`. It takes the CPU only if nothing shows a GPU on any of the NODES, so that a node
 * whose GPUs are lost, hidden or out of reach cannot pass on its CPU. */
void needs_settle(Needs *needs, const GPtrArray *nodes);

/* The last --device among a builtin's arguments, in any spelling that it accepts and in lower case, or NULL.
 * The caller frees it. */
char *needs_device_argument(const Workload *workload, const json_t *params);

enum { NAMES_NO_GPU = -1, NAMES_SOME_GPU = -2 };

/* A builtin can name a GPU without asking the engine for one. Returns the N of its --device cuda:N, with
 * VALUES for its placeholders, or NAMES_SOME_GPU if that is known only once it starts. */
int needs_named_gpu(const Workload *workload, const json_t *values);

/* Whether it uses a GPU. */
static inline bool needs_gpu(const Needs *needs)
{
    return needs->gpus > 0;
}

/* The maker of the GPUs that it uses on NODE, or NULL if it uses none. */
static inline const GpuVendor *needs_vendor(const Needs *needs, const Node *node)
{
    return needs_gpu(needs) ? gpu_vendor_or_usual(needs->vendor ?: node->gpus.vendor) : NULL;
}

/* The API that {{device}} names for a GPU of VENDOR, which may be NULL. This build's own builtins get an API
 * that the build has. Any other program gets the vendor's native API. */
const char *needs_api(const Needs *needs, const GpuVendor *vendor);

/* Whether NEEDS could be served from OFFER. */
bool needs_take(const Needs *needs, const GpuOffer *offer);

/* The first of NODE's offers that NEEDS could be served from, or NULL. */
const GpuOffer *needs_offer(const Needs *needs, const Node *node);

bool needs_tolerate(const Needs *needs, const Taint *taint);

/* Why a builtin could not compute on GPUs that are otherwise there for it. */
typedef enum { DRIVABLE, UNDRIVABLE_NO_OPENCL, UNDRIVABLE_RANKS } Undrivable;

/* Why some Needs do not fit one node. Anything that is unknown about the node counts as fitting. */
typedef struct {
    const char *label; /* the first key of pod.node_selector that it does not match, or NULL */
    bool down, cordoned;
    const Taint *taint; /* the first taint that is not tolerated, or NULL */
    double gpus;        /* how many it offers to these needs */
    bool few_gpus, few_cpus;
    bool no_rdma; /* it insists on RDMA devices, and the node offers none */
    Undrivable undrivable;
    const char *resource;      /* any other resource that a pod asks too much of, or NULL */
    double offered, requested; /* of RESOURCE; OFFERED is NaN if the node does not list it */
} NodeFit;

NodeFit needs_fit(const Needs *needs, const Node *node);

/* Whether the node is too small, so that waiting cannot help. A resource that the node does not list is no
 * obstacle, since an extension of the scheduler may hand it out. */
static inline bool fit_is_short(const NodeFit *fit)
{
    return fit->few_gpus || fit->few_cpus || fit->no_rdma || fit->undrivable ||
           (fit->resource && fit->offered >= 0);
}

/* Whether the node is large enough, and open to the workload now. */
static inline bool fit_is_whole(const NodeFit *fit)
{
    return !fit->label && !fit->down && !fit->cordoned && !fit->taint && !fit_is_short(fit);
}

/* Says what NODE is short of, and returns false. TITLE is what to call the node. */
bool fit_refuse(const NodeFit *fit, const Needs *needs, const Node *node, const char *title, Error **err);

/* The first obstacle, such as "lacks the label a=b", or NULL if there is none. The caller frees it. */
char *fit_obstacle(const NodeFit *fit, const Needs *needs, const Node *node);
