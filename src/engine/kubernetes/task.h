/* One attempt on the cluster, from creating its Job to filling in its outcome. These are the engine's
 * operations on a Job of the runner's. */
#pragma once

#include "engine/kubernetes/fleet.h"

/* MANIFEST is created first, unless ADOPTED. */
void task_begin(Job *job, Fleet *fleet, const json_t *manifest, bool adopted);
void task_go(Job *job);
void task_stop(Job *job);
void task_release(Job *job, Fleet *fleet);
