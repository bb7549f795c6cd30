/* The cluster's nodes, for the Engine's `nodes`. */
#pragma once

#include "engine/engine.h"
#include "kube/kube.h"

/* Returns the first workload that cannot be planned without listing the nodes, or NULL. If there is none the
 * scheduler can choose, so a user who may not list nodes can still run. */
const Placement *nodes_needed_by(const SuiteNeeds *needs);

/* Lists the nodes. With AWAIT_GPUS it waits briefly for the GPUs that the suite asks for, because a node
 * shows its GPUs some seconds after its device plugin is ready. */
Survey *nodes_survey_cluster(const Session *session, Kube *kube, const SurveyRequest *request,
                             bool await_gpus);
