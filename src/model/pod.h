/* A workload's pod settings, as they stand once the suite's and its network's are counted in. */
#pragma once

#include "engine/kubernetes/settings.h"

/* OWN on top of COMMON, on top of those of OWN's network: mappings and lists are joined, and otherwise OWN
 * wins. Patches are not joined: the result has OWN's, which is to be applied last. POOL owns what is new. */
PodSettings pod_settings_merge(const PodSettings *common, const PodSettings *own, Pool *pool);
