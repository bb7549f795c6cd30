#include "gpu/sysfs-health.h"

#define DECLARE(name) GpuDriver *name##_health(Pool *pool, const SysfsView *view);
#define ROW(name) { #name, name##_health },

GPU_SYSFS_VENDORS(DECLARE)

GpuDriver *gpu_sysfs_health(Pool *pool, const GpuVendor *vendor, const SysfsView *view)
{
    static const struct {
        const char *vendor;
        GpuDriver *(*health)(Pool *pool, const SysfsView *view);
    } readers[] = { GPU_SYSFS_VENDORS(ROW) };
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (vendor == gpu_vendor_named(readers[i].vendor))
            return readers[i].health(pool, view);
    return NULL;
}
