/* What a step with a launcher needs beyond others. JOBS are all of its Jobs, in order. */
#pragma once

#include "engine/engine.h"

/* Once all are at the barrier: gives each its roster, allocated in POOL. */
void ranks_introduce(const GPtrArray *jobs, Pool *pool);

/* Once all have ended: of the failures, leaves the one that came first, and names its rank and node. */
void ranks_blame(const GPtrArray *jobs);
