/* One attempt on the cluster, from creating its Job to filling in its outcome. These are the engine's
 * operations on a Job of the runner's. */
#pragma once

#include "engine/kubernetes/tracker.h"

/* MANIFEST is created first, unless ADOPTED. */
void pod_job_begin(Job *job, Tracker *tracker, const json_t *manifest, bool adopted);
void pod_job_go(Job *job);
void pod_job_stop(Job *job);
void pod_job_release(Job *job, Tracker *tracker);
