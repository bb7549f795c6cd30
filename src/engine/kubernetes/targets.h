/* The nodes that a workload runs on. */
#pragma once

#include "engine/engine.h"
#include "kube/kube.h"

/* Whether targets_find has to ask the cluster. */
bool targets_need_cluster(const Suite *suite, const Workload *workload);

bool targets_find(const Session *session, Kube *kube, const Workload *workload, Pool *pool,
                  GPtrArray *targets, Error **err);

/* A device plugin is ready some seconds before its node shows the GPUs. Waits, not long, until it does. */
void targets_await_gpus(const Suite *suite, Kube *kube);
