/* Asks NVIDIA's driver about every GPU. That can hang, so it belongs in a child process. */
#pragma once

#include "gpu/driver.h"

GpuDriver *nvml_health(Pool *pool);
