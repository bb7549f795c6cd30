#include "gpu/nvidia/health.h"

#include "gpu/nvidia/nvml.h"

#include <math.h>

static const char *known_text(Pool *pool, const char *text)
{
    return *text ? pool_text(pool, text) : NULL;
}

GpuDriver *nvml_health(Pool *pool)
{
    GpuDriver *driver = gpu_driver_new(pool, gpu_vendor_named("nvidia"));
    Error *err = NULL;
    bool absent;
    g_autoptr(Nvml) nvml = nvml_open(&absent, &err);
    if (!nvml) {
        driver->absent = absent;
        gpu_driver_break(driver, err);
        return driver;
    }
    driver->version = known_text(pool, nvml_driver_version(nvml));
    driver->cuda = known_text(pool, nvml_cuda_version(nvml));
    for (int i = 0; i < nvml_count(nvml); i++) {
        NvmlGpu *source = nvml_gpu(nvml, i);
        Gpu *gpu = gpu_driver_add(driver);
        for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++) {
            gpu->values[value] = nvml_read(source, value);
            gpu->erred[value] = source->erred && isnan(gpu->values[value]);
        }
        gpu->processes = pool_keep(pool, nvml_processes(source), (GDestroyNotify)g_array_unref);
        gpu->name = known_text(pool, source->name);
        gpu->bus_id = known_text(pool, source->bus_id);
        gpu->uuid = known_text(pool, source->uuid);
        gpu->serial = known_text(pool, source->serial);
        gpu->vbios = known_text(pool, source->vbios);
        gpu->fault = pool_text(pool, source->fault); /* last, since any of the readings may find it */
        gpu_set_fault_from_recovery(gpu);
    }
    return driver;
}
