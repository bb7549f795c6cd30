#include "gpu/nvidia/nvml.h"

#include "gpu/nvidia/nvml-api.h"

#include <dlfcn.h>
#include <limits.h>
#include <math.h>

enum { MOST_GPUS = 1024 };

struct Nvml {
#define POINTER(name, parameters) unsigned(*name) parameters;
    NVML_FUNCTIONS(POINTER)
    const char *(*explain)(unsigned status);
    char driver[NAME_SIZE], cuda[24];
    unsigned count;
    NvmlGpu *gpus;
};

/* An old driver lacks the newer functions, and a new one may drop the deprecated ones. */
#define CALL(nvml, name, ...) ((nvml)->name ? (nvml)->name(__VA_ARGS__) : STATUS_NO_FUNCTION)
#define ASK(gpu, name, ...)                                                                                  \
    note_fault(gpu,                                                                                          \
               (gpu)->handle ? CALL((gpu)->nvml, name, (gpu)->handle, ##__VA_ARGS__) : STATUS_UNSUPPORTED)

static unsigned note_fault(NvmlGpu *gpu, unsigned status)
{
    if (status == STATUS_GPU_LOST)
        gpu->fault = "has fallen off the bus";
    else if (status == STATUS_RESET_REQUIRED)
        gpu->fault = "needs a reset";
    return status;
}

static const char *explain(const Nvml *nvml, unsigned status)
{
    return nvml->explain ? nvml->explain(status) : "unknown error";
}

static void identify(Nvml *nvml, unsigned index)
{
    NvmlGpu *gpu = &nvml->gpus[index];
    *gpu = (NvmlGpu){ .nvml = nvml, .index = index };
    if (note_fault(gpu, CALL(nvml, DeviceGetHandleByIndex_v2, index, &gpu->handle)) != STATUS_OK) {
        gpu->handle = NULL;
        gpu->fault = gpu->fault ? gpu->fault : "cannot be opened";
    }
    if (ASK(gpu, DeviceGetName, gpu->name, sizeof gpu->name) != STATUS_OK)
        gpu->name[0] = 0;
    if (ASK(gpu, DeviceGetUUID, gpu->uuid, sizeof gpu->uuid) != STATUS_OK)
        gpu->uuid[0] = 0;
    if (ASK(gpu, DeviceGetSerial, gpu->serial, sizeof gpu->serial) != STATUS_OK)
        gpu->serial[0] = 0;
    if (ASK(gpu, DeviceGetVbiosVersion, gpu->vbios, sizeof gpu->vbios) != STATUS_OK)
        gpu->vbios[0] = 0;
    NvmlPci pci;
    if (ASK(gpu, DeviceGetPciInfo_v3, &pci) == STATUS_OK)
        g_strlcpy(gpu->bus_id, pci.bus_id, sizeof gpu->bus_id);
}

static void start_failed(const Nvml *nvml, unsigned status, Error **err)
{
    error_set(err, "the NVIDIA driver does not start: %s (NVML error %u)", explain(nvml, status), status);
    if (status == STATUS_VERSION_MISMATCH)
        error_hint(err, "the driver was upgraded while its old kernel module stayed loaded: reboot");
    else if (status == STATUS_NO_DRIVER)
        error_hint(err, "load the kernel module with 'modprobe nvidia'; if that fails, see dmesg");
    else if (status == STATUS_NO_PERMISSION)
        error_hint(err, "give this user access to /dev/nvidiactl and /dev/nvidia*");
    else
        error_hint(err, "look for NVRM lines in dmesg; in a container that had its GPUs before, restart it");
}

Nvml *nvml_open(bool *absent, Error **err)
{
    /* Never unloaded: its threads can outlive nvmlShutdown. */
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (absent)
        *absent = !library;
    if (!library) {
        error_set(err, "cannot load NVIDIA's management library: %s", dlerror());
        error_hint(err, "install the NVIDIA driver, or put its directory on LD_LIBRARY_PATH");
        return NULL;
    }
    g_autofree Nvml *starting = g_new0(Nvml, 1);
#define RESOLVE(name, parameters) starting->name = dlsym(library, "nvml" #name);
    NVML_FUNCTIONS(RESOLVE)
    starting->explain = dlsym(library, "nvmlErrorString");
    unsigned status = CALL(starting, Init_v2, );
    if (status != STATUS_OK) {
        start_failed(starting, status, err);
        return NULL;
    }

    g_autoptr(Nvml) nvml = g_steal_pointer(&starting);
    status = CALL(nvml, DeviceGetCount_v2, &nvml->count);
    if (status != STATUS_OK) {
        start_failed(nvml, status, err);
        return NULL;
    }
    if (CALL(nvml, SystemGetDriverVersion, nvml->driver, sizeof nvml->driver) != STATUS_OK)
        nvml->driver[0] = 0;
    int cuda;
    if (CALL(nvml, SystemGetCudaDriverVersion, &cuda) == STATUS_OK)
        g_snprintf(nvml->cuda, sizeof nvml->cuda, "%d.%d", cuda / 1000, cuda % 1000 / 10);
    nvml->count = MIN(nvml->count, MOST_GPUS);
    nvml->gpus = g_new0(NvmlGpu, nvml->count);
    for (unsigned i = 0; i < nvml->count; i++)
        identify(nvml, i);
    return g_steal_pointer(&nvml);
}

void nvml_close(Nvml *nvml)
{
    if (!nvml)
        return;
    if (nvml->Shutdown)
        nvml->Shutdown();
    g_free(nvml->gpus);
    g_free(nvml);
}

const char *nvml_driver_version(const Nvml *nvml)
{
    return nvml->driver;
}

const char *nvml_cuda_version(const Nvml *nvml)
{
    return nvml->cuda;
}

int nvml_count(const Nvml *nvml)
{
    return nvml->count;
}

NvmlGpu *nvml_gpu(const Nvml *nvml, int index)
{
    return &nvml->gpus[index];
}

static double count_nvlinks(NvmlGpu *gpu, bool only_up)
{
    int links = 0, up = 0;
    for (unsigned link = 0, active = 0; link < MOST_NVLINKS; link++)
        if (ASK(gpu, DeviceGetNvLinkState, link, &active) == STATUS_OK) {
            links++;
            up += active != 0;
        }
    return links == 0 ? NAN : (double)(only_up ? up : links);
}

static double fabric_state(NvmlGpu *gpu)
{
    NvmlFabric fabric = { 0 };
    if (ASK(gpu, DeviceGetGpuFabricInfo, &fabric) != STATUS_OK || fabric.state == 0)
        return NAN;
    return fabric.state == FABRIC_READY && fabric.status != STATUS_OK ? FABRIC_FAILED : fabric.state;
}

double nvml_read(NvmlGpu *gpu, GpuValue value)
{
    unsigned n = 0, other[3];
    unsigned long long wide = 0;
    NvmlUtilisation busy = { 0 };
    NvmlMemory memory = { 0 };
#define READ(result, name, ...) (ASK(gpu, name, __VA_ARGS__) == STATUS_OK ? (double)(result) : (double)NAN)
    switch (value) {
    case GPU_UTILISATION:
        return READ(busy.gpu / 100.0, DeviceGetUtilizationRates, &busy);
    case GPU_MEMORY_UTILISATION:
        return READ(busy.memory / 100.0, DeviceGetUtilizationRates, &busy);
    case GPU_MEMORY_TOTAL:
        return READ(memory.total, DeviceGetMemoryInfo, &memory);
    case GPU_MEMORY_USED:
        return READ(memory.used, DeviceGetMemoryInfo, &memory);
    case GPU_TEMPERATURE:
        return READ(n, DeviceGetTemperature, SENSOR_DIE, &n);
    case GPU_CLOCK:
        return READ(n, DeviceGetClockInfo, DOMAIN_GRAPHICS, &n);
    case GPU_CLOCK_MAX:
        return READ(n, DeviceGetMaxClockInfo, DOMAIN_GRAPHICS, &n);
    case GPU_MEMORY_CLOCK:
        return READ(n, DeviceGetClockInfo, DOMAIN_MEMORY, &n);
    case GPU_MEMORY_CLOCK_MAX:
        return READ(n, DeviceGetMaxClockInfo, DOMAIN_MEMORY, &n);
    case GPU_APPLICATION_CLOCK:
        return READ(n, DeviceGetApplicationsClock, DOMAIN_GRAPHICS, &n);
    case GPU_APPLICATION_CLOCK_DEFAULT:
        return READ(n, DeviceGetDefaultApplicationsClock, DOMAIN_GRAPHICS, &n);
    case GPU_APPLICATION_MEMORY_CLOCK:
        return READ(n, DeviceGetApplicationsClock, DOMAIN_MEMORY, &n);
    case GPU_APPLICATION_MEMORY_CLOCK_DEFAULT:
        return READ(n, DeviceGetDefaultApplicationsClock, DOMAIN_MEMORY, &n);
    case GPU_POWER:
        return READ(n / 1e3, DeviceGetPowerUsage, &n);
    case GPU_POWER_LIMIT:
        return READ(n / 1e3, DeviceGetPowerManagementLimit, &n);
    case GPU_POWER_LIMIT_ENFORCED:
        return READ(n / 1e3, DeviceGetEnforcedPowerLimit, &n);
    case GPU_POWER_LIMIT_DEFAULT:
        return READ(n / 1e3, DeviceGetPowerManagementDefaultLimit, &n);
    case GPU_POWER_LIMIT_MIN:
        return READ(n / 1e3, DeviceGetPowerManagementLimitConstraints, &n, other);
    case GPU_POWER_LIMIT_MAX:
        return READ(n / 1e3, DeviceGetPowerManagementLimitConstraints, other, &n);
    case GPU_ENERGY:
        return READ(wide / 1e3, DeviceGetTotalEnergyConsumption, &wide);
    case GPU_CLOCK_REASONS:
        return gpu->nvml->DeviceGetCurrentClocksEventReasons
                   ? READ(wide, DeviceGetCurrentClocksEventReasons, &wide)
                   : READ(wide, DeviceGetCurrentClocksThrottleReasons, &wide);
    case GPU_PERSISTENCE:
        return READ(n, DeviceGetPersistenceMode, &n);
    case GPU_COMPUTE_MODE:
        return READ(n, DeviceGetComputeMode, &n);
    case GPU_MIG:
        return READ(n, DeviceGetMigMode, &n, other);
    case GPU_ECC:
        return READ(n, DeviceGetEccMode, &n, other);
    case GPU_ECC_CORRECTED:
        return READ(wide, DeviceGetTotalEccErrors, ECC_CORRECTED, ECC_VOLATILE, &wide);
    case GPU_ECC_UNCORRECTED:
        return READ(wide, DeviceGetTotalEccErrors, ECC_UNCORRECTED, ECC_VOLATILE, &wide);
    case GPU_ECC_UNCORRECTED_LIFETIME:
        return READ(wide, DeviceGetTotalEccErrors, ECC_UNCORRECTED, ECC_LIFETIME, &wide);
    case GPU_REMAP_PENDING:
        return READ(n != 0, DeviceGetRemappedRows, &other[0], &other[1], &n, &other[2]);
    case GPU_REMAP_FAILED:
        return READ(n != 0, DeviceGetRemappedRows, &other[0], &other[1], &other[2], &n);
    case GPU_RETIREMENT_PENDING:
        return READ(n, DeviceGetRetiredPagesPendingStatus, &n);
    case GPU_PCIE_WIDTH:
        return READ(n, DeviceGetCurrPcieLinkWidth, &n);
    case GPU_PCIE_WIDTH_MAX:
        return READ(n, DeviceGetMaxPcieLinkWidth, &n);
    case GPU_NVLINKS:
    case GPU_NVLINKS_UP:
        return count_nvlinks(gpu, value == GPU_NVLINKS_UP);
    case GPU_FABRIC:
        return fabric_state(gpu);
    default:
        break;
    }
    return NAN;
}

GArray *nvml_processes(NvmlGpu *gpu)
{
    enum { MOST = 1024 };
    g_autofree NvmlProcess *found = g_new0(NvmlProcess, MOST);
    unsigned count = MOST;
    if (ASK(gpu, DeviceGetComputeRunningProcesses_v3, &count, found) != STATUS_OK)
        return NULL;
    GArray *processes = g_array_new(false, false, sizeof(GpuProcess));
    for (unsigned i = 0; i < MIN(count, MOST); i++) {
        GpuProcess process = { found[i].pid, found[i].memory == ULLONG_MAX ? NAN : (double)found[i].memory };
        if (CALL(gpu->nvml, SystemGetProcessName, found[i].pid, process.name, sizeof process.name - 1))
            process.name[0] = 0;
        g_array_append_val(processes, process);
    }
    return processes;
}

static bool changed(const NvmlGpu *gpu, const char *action, unsigned status, Error **err)
{
    if (status == STATUS_OK)
        return true;
    error_set(err, "cannot %s of GPU %d (%s): %s", action, gpu->index, gpu->name, explain(gpu->nvml, status));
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
