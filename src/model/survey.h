/* The nodes that an engine has, as one look at them found them. A run plans and checks from the same one. */
#pragma once

#include "model/placement.h"

/* Who is asking, which decides how much is worth finding out. */
typedef enum {
    SURVEY_DRY_RUN, /* reach nothing that the plan can do without */
    SURVEY_RUN,     /* a run follows, which will itself find out what it cannot have */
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
void survey_fail(Survey *survey, const Error *error); /* the first failure stands */

/* The node of that NAME, or NULL. This machine answers to any name, since a run may be resumed on another. */
const Node *survey_node(const Survey *survey, const char *name);

/* A node without a name, which stands for whichever the scheduler will choose for PLACEMENT. It has the CPUs
 * and memory that all of those have, and the GPUs of the best. */
Node *survey_any_node(const Survey *survey, const Placement *placement);

/* The Nodes to make PLACEMENT's cases on, in the survey's pool. */
GPtrArray *survey_choose(const Survey *survey, const Placement *placement, Error **err);

/* Decides each `each_gpu: auto`, by the nodes that its workload selects. */
void suite_needs_settle(SuiteNeeds *needs, const Survey *survey);
