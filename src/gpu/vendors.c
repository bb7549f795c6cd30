#include "gpu/vendor.h"

#include <string.h>

#define DECLARE(name) extern const GpuVendor gpu_vendor_##name;
#define ADDRESS(name) &gpu_vendor_##name,
#define NAME(name) #name,

GPU_VENDORS(DECLARE)

const GpuVendor *const gpu_vendors[] = { GPU_VENDORS(ADDRESS) NULL };
const char *const gpu_vendor_names[] = { "any", GPU_VENDORS(NAME) NULL };

const GpuVendor *gpu_vendor_named(const char *name)
{
    EACH_GPU_VENDOR(vendor)
        if (name && strcmp(vendor->name, name) == 0)
            return vendor;
    return NULL;
}
