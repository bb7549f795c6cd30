/* What the amdgpu driver says of its cards in sysfs. */
#pragma once

#include "gpu/sysfs-health.h"

GpuDriver *amd_health(Pool *pool, const SysfsView *view);
