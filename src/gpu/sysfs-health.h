/* Reads the health of GPUs whose driver shows it in sysfs. This is separate from GpuVendor because it needs
 * GLib, which the shim lacks. */
#pragma once

#include "gpu/driver.h"

/* The vendors that have `health_files`. Each defines NAME_health in its folder. */
#define GPU_SYSFS_VENDORS(X) X(amd)

/* A machine's sysfs, live or saved. A card's hwmon/hwmonN/NAME is offered as hwmon/NAME. */
typedef struct {
    const char *(*read)(const void *data, const char *path); /* the text at an absolute path, or NULL */
    const void *data;
    const char *const *addresses; /* of the vendor's driven cards; ends with NULL */
} SysfsView;

/* Reads nothing but VIEW, and keeps no pointer into it. NULL if VENDOR has no `health_files`. */
GpuDriver *gpu_sysfs_health(Pool *pool, const GpuVendor *vendor, const SysfsView *view);
