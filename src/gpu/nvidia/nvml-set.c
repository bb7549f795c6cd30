/* Changes a GPU's settings through NVML. */
#include "gpu/nvidia/nvml-calls.h"

#include <math.h>

static bool changed(const NvmlGpu *gpu, const char *action, unsigned status, Error **err)
{
    if (status == STATUS_OK)
        return true;
    error_set(err, "cannot %s of GPU %d (%s): %s", action, gpu->index, gpu->name,
              nvml_explain(gpu->nvml, status));
    if (status == STATUS_NO_PERMISSION)
        return error_hint(err, "changing a GPU's settings needs root");
    if (status == STATUS_BAD_ARGUMENT)
        return error_hint(err, "'nvidia-smi -q -d SUPPORTED_CLOCKS,POWER' lists the values that it takes");
    if (gpu->fault)
        return error_hint(err, "the GPU %s: reboot the machine", gpu->fault);
    return error_hint(err, "this GPU or its driver may not have that setting");
}

bool nvml_set_persistence(NvmlGpu *gpu, bool on, Error **err)
{
    return changed(gpu, "set the persistence mode", ASK(gpu, DeviceSetPersistenceMode, on), err);
}

bool nvml_lock_clock(NvmlGpu *gpu, unsigned mhz, Error **err)
{
    if (mhz == 0)
        return changed(gpu, "unlock the clock", ASK(gpu, DeviceResetGpuLockedClocks), err);
    return changed(gpu, "lock the clock", ASK(gpu, DeviceSetGpuLockedClocks, mhz, mhz), err);
}

bool nvml_lock_memory_clock(NvmlGpu *gpu, unsigned mhz, Error **err)
{
    if (mhz == 0)
        return changed(gpu, "unlock the memory clock", ASK(gpu, DeviceResetMemoryLockedClocks), err);
    return changed(gpu, "lock the memory clock", ASK(gpu, DeviceSetMemoryLockedClocks, mhz, mhz), err);
}

bool nvml_set_application_clocks(NvmlGpu *gpu, unsigned memory_mhz, unsigned graphics_mhz, Error **err)
{
    if (memory_mhz == 0 && graphics_mhz == 0)
        return changed(gpu, "reset the application clocks", ASK(gpu, DeviceResetApplicationsClocks), err);
    return changed(gpu, "set the application clocks",
                   ASK(gpu, DeviceSetApplicationsClocks, memory_mhz, graphics_mhz), err);
}

bool nvml_set_power_limit(NvmlGpu *gpu, double watts, Error **err)
{
    unsigned milliwatts = lround(CLAMP(watts, 0, 1e6) * 1e3);
    return changed(gpu, "set the power limit", ASK(gpu, DeviceSetPowerManagementLimit, milliwatts), err);
}
