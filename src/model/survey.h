/* The nodes that an engine has, as listed at one moment. A run uses the same Survey for its plan and for its
 * checks. */
#pragma once

#include "model/placement.h"

/* Who is asking, which decides how much is worth finding out. */
typedef enum {
    SURVEY_DRY_RUN, /* contact only what the plan cannot do without */
    SURVEY_RUN,     /* skip what the run that follows will find out for itself */
    SURVEY_CHECK,   /* everything, even what is slow */
} SurveyPurpose;

typedef struct {
    SurveyPurpose purpose;
    double seconds;    /* for each driver or registry to answer */
    const char *root;  /* as for sysroot */
    SuiteNeeds *needs; /* its pool holds the survey */
    bool deep;         /* snapshots of the nodes will add to it */
} SurveyRequest;

typedef struct Cluster Cluster; /* kube/cluster/cluster.h */

typedef struct {
    GPtrArray *nodes;       /* of Node */
    bool local;             /* the only node is this machine, whatever a suite's `nodes` says */
    bool listed;            /* NODES has every node that a workload could get */
    GPtrArray *findings;    /* of Finding: what the source says of itself as a whole */
    const Error *failure;   /* why no run can be planned from it, or NULL */
    const Cluster *cluster; /* the rest of a Kubernetes cluster's objects, or NULL */
    GHashTable *by_name;    /* see survey_node */
    Pool *pool;
} Survey;

Survey *survey_new(Pool *pool);
void survey_add(Survey *survey, Node *node);
void survey_fail(Survey *survey, const Error *error); /* only the first failure is kept */

/* The node of that NAME, or NULL. This machine answers to any name, since a run may be resumed on another. */
const Node *survey_node(const Survey *survey, const char *name);

/* A node without a name, which stands for whichever node the scheduler will choose for PLACEMENT. It has the
 * least CPUs and memory of any candidate, and the GPUs of the candidate with the most. */
Node *survey_any_node(const Survey *survey, const Placement *placement);

/* The Nodes to make PLACEMENT's cases on, in the survey's pool. */
GPtrArray *survey_choose(const Survey *survey, const Placement *placement, Error **err);

/* Decides each `each_gpu: auto`, by the nodes that its workload selects. */
void suite_needs_settle(SuiteNeeds *needs, const Survey *survey);
