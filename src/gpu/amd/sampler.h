/* AMD's GPUs as workloads number them, and their sampler. This uses only libc, for the shim. */
#pragma once

#include "gpu/devices.h"

/* These are the `discover` and `sample` of AMD's GpuVendor. */
int amd_discover(const GpuVendor *vendor, const GpuBus *bus, GpuDevice *found);
void amd_sample(const GpuVendor *vendor, const char *which);
