/* AMD's GPUs as workloads number them, and their sampler. This uses only libc, for the shim. */
#pragma once

#include "gpu/devices.h"

/* These two are its row's `discover` and `sample`. */
int amd_discover(const GpuVendor *vendor, const GpuBus *bus, GpuDevice *found);
void amd_sample(const GpuVendor *vendor, const char *which);
