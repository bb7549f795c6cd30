/* How the pod that takes a snapshot differs from a workload's. */
#pragma once

#include "engine/engine.h"

/* MEMBER with the image, the arguments and the pod settings that it needs here. The result is in POOL. */
const Member *snapshot_pod_member(const Session *session, const Member *member, Pool *pool);
