/* What is wrong with a Job, from what the cluster shows of it. */
#pragma once

#include "engine/kubernetes/fit.h"
#include "model/attempt.h"

/* Any pointer may be NULL. */
typedef struct {
    const json_t *job, *pod;     /* as last seen */
    const json_t *event;         /* the latest about the pod, or about the Job while it has no pod */
    const json_t *pull_failures; /* see note_pull_failures */
    bool job_deleted, pod_deleted;
    bool node_down;
    bool started; /* the workload was seen to start, which the status of an evicted pod may no longer show */
    const Misfit *fit;    /* why the scheduler cannot place the pod */
    bool others_of_ours;  /* other pods of this run are using quota and nodes, or just were */
    double queue_timeout; /* the suite's, or 0 */
} PodEvidence;

typedef struct {
    const char *kind; /* a constant that identifies the kind of trouble; NULL if all is well */
    Outcome outcome;
    /* Seconds that the trouble must last before it ends the attempt. If infinite, it only serves to explain a
     * timeout. */
    double patience;
    Error *error;
    char *container;      /* a helper container whose log tells more, or NULL */
    const char *unpulled; /* interned: the container whose image cannot be pulled, or NULL */
    bool log_gone;        /* there is no point in waiting for the log */
} Trouble;

/* Keeps in FAILURES, an object, why each container's latest pull failed, as far as POD or EVENT says. Before
 * Kubernetes 1.32 a pod's status loses the cause as soon as the kubelet backs off. */
void note_pull_failures(json_t *failures, const json_t *pod, const json_t *event);

Trouble diagnose(const PodEvidence *evidence);
void trouble_clear(Trouble *trouble);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trouble, trouble_clear)

bool pod_is_unschedulable(const json_t *pod);
bool workload_has_started(const json_t *pod); /* or has tried to, so that it has a log */
bool workload_has_reported(const json_t *pod);
bool pod_has_ended(const json_t *pod);
bool node_has_gone_silent(const json_t *pod);
