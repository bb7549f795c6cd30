/* One process of a step, described fully enough for any engine to start it. plan/ makes these. */
#pragma once

#include "model/ranks.h"
#include "model/record.h"

#define CONTAINER_RESULTS "/results"

/* A member's part in a step with a launcher; all zero otherwise. With ranks there is one member for each
 * node, whose shim starts them, and they share its resources. */
typedef struct {
    Launcher launcher;
    bool own_mpirun; /* the workload's command calls mpirun itself */
    int node, nodes; /* the index of its node among the nodes that have ranks, and their number */
    int ranks;       /* on each node; 0 for a client or a server */
} Role;

typedef struct {
    const Case *bench_case;   /* the step's case */
    const Workload *workload; /* the case's workload, unless this is a supporting member */
    Needs needs;              /* its own, if it is a supporting member; otherwise the case's */
    Node node;                /* its own node */
    const char *id;           /* unique in the run, and fit for a DNS label: "12" or "12-3" */
    int copy;                 /* the number of its copy, or of its first rank */
    Role role;
    /* a supporting member starts first, restarts whenever it exits with 0, and is stopped at the end */
    bool support;
    const GPtrArray *step_members; /* every Member of the step, itself included */
    bool alone;                    /* the step's only member, which therefore needs no barrier */

    const char *builtin;        /* if set, the program is seatrial-workload */
    const char *image;          /* may be NULL */
    const char *const *command; /* NULL for a builtin, or for the image's own entry point */
    const char *const *args;    /* follow the program; for a builtin they start with its name. Never NULL */
    const char *prepare;        /* for sh -c, or NULL */
    const char *const *env;     /* NAME=VALUE, without SEATRIAL_RESULTS or secrets. Never NULL */
    json_t *files;              /* name to content, to be put in the results directory */
    Resources resources;
    const GpuVendor *gpu_vendor; /* NULL unless it uses a GPU */
    int only_gpu;                /* of the GPUs that it is given, the one that it uses; -1 for all */
    double timeout;              /* infinity for none */

    /* Relative to the run's directory. The runner creates the directories, and writes FILES there. */
    const char *dir, *log, *results;
} Member;

/* Whether the member is given all of its node's GPU slices in order to run on one of them. CUDA uses only the
 * first slice that is visible, so the shim makes the right one come first. */
static inline bool member_picks_slice(const Member *member)
{
    return member->needs.each_gpu == EACH_GPU_SINGLY && node_offer(&member->node) &&
           node_offer(&member->node)->sliced;
}

/* How many GPUs the engine is to give it. That is 0 for `gpus: all` where their number is unknown. */
static inline long member_gpu_count(const Member *member)
{
    return member->resources.gpus < 0 ? node_gpu_count(&member->node) : member->resources.gpus;
}

/* The image that the suite gives it, or NULL. */
static inline const char *member_named_image(const Member *member, const Suite *suite)
{
    return member->image ?: member->builtin ? suite->engine.builtin_image : NULL;
}

/* Whether it runs in a container on a node that Slurm or ssh reaches. */
static inline bool member_is_contained(const Member *member, const Suite *suite)
{
    SlurmContainer choice = suite->engine.slurm.container;
    if (member->bench_case->snapshot) /* a container would only hide the node */
        return false;
    return choice == CONTAINER_APPTAINER || (choice != CONTAINER_NONE && member_named_image(member, suite));
}
