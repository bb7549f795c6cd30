/* The extra work for a step that has ranks, or a client and its servers. JOBS is all of the step's Jobs, in
 * order. */
#pragma once

#include "engine/engine.h"

/* Call once all are at the barrier. Gives each job the addresses that it must know, allocated in POOL. */
void ranks_introduce(const GPtrArray *jobs, Pool *pool);

/* Call once all have ended. Keeps only the first failure, and adds its rank and node to its reason. */
void ranks_blame(const GPtrArray *jobs);
