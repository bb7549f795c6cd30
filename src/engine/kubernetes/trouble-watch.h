/* Follows what is wrong with one member's Job over time. Many troubles clear up by themselves, so each ends
 * the attempt only once it has lasted for its Trouble.patience. */
#pragma once

#include "engine/kubernetes/diagnosis.h"
#include "engine/kubernetes/tracker.h"
#include "kube/call.h"

/* The owner sets the first four fields and zeroes the rest. */
typedef struct {
    const Job *job;
    Kube *kube;
    const Observation *seen;
    const Tracker *tracker;

    Trouble trouble;
    double since; /* when that was first seen */

    KubeCall *node_query;
    double first_update, nodes_asked;
    Misfit fit;
    json_t *pull_failures;
    bool node_down, told_waiting;
} TroubleWatch;

/* Diagnoses the Job again. STARTED says whether the workload's container has started. */
void trouble_watch_update(TroubleWatch *watch, bool started);
void trouble_watch_clear(TroubleWatch *watch);

/* Whether there is a trouble that has lasted long enough to end the attempt. */
bool trouble_watch_counts(const TroubleWatch *watch);

/* Whether the trouble is that the node cannot pull the image for builtins, for a cause that will not pass. */
bool trouble_watch_lacks_builtin_image(const TroubleWatch *watch);

/* Sets ERR to the best account of why the pod has not started within SECONDS. */
void trouble_watch_explain_delay(const TroubleWatch *watch, double seconds, Error **err);
