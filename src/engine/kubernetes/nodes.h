/* The cluster's nodes, for the Engine's `nodes`. */
#pragma once

#include "engine/engine.h"
#include "kube/kube.h"

/* The first workload that cannot be planned without them. If there is none, the scheduler chooses, and a user
 * who may not list nodes can still run. */
const Placement *nodes_needed_by(const SuiteNeeds *needs);

/* With AWAIT_GPUS it waits, not long, for the GPUs that the suite asks for: a device plugin is ready some
 * seconds before its node shows them. */
Survey *nodes_survey_cluster(const Session *session, Kube *kube, const SurveyRequest *request,
                             bool await_gpus);
