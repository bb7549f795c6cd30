#include "gpu/nvidia/nvml.h"

#include "gpu/nvidia/nvlink-counters.h"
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
#define READ(result, name, ...) (ASK(gpu, name, __VA_ARGS__) == STATUS_OK ? (double)(result) : (double)NAN)

static unsigned note_fault(NvmlGpu *gpu, unsigned status)
{
    if (status == STATUS_GPU_LOST)
        gpu->fault = GPU_IS_LOST;
    else if (status == STATUS_RESET_REQUIRED)
        gpu->fault = GPU_NEEDS_RESET;
    else if (status == STATUS_NO_POWER)
        gpu->fault = GPU_LACKS_POWER;
    gpu->erred |= status == STATUS_UNKNOWN || status == STATUS_TIMEOUT || status == STATUS_INTERRUPTS ||
                  status == STATUS_CORRUPT_INFOROM;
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

static double read_field(NvmlGpu *gpu, unsigned id, unsigned scope)
{
    NvmlField field = { id, scope };
    if (ASK(gpu, DeviceGetFieldValues, 1, &field) != STATUS_OK || note_fault(gpu, field.status) != STATUS_OK)
        return NAN;
    switch (field.type) {
    case TYPE_DOUBLE:
        return field.value.real;
    case TYPE_UNSIGNED:
        return field.value.plain;
    case TYPE_SIGNED:
        return field.value.signed_plain;
    case TYPE_SHORT:
        return field.value.narrow;
    case TYPE_SIGNED_WIDE:
        return (double)field.value.signed_wide;
    default:
        return (double)field.value.wide;
    }
}

/* NaN only if both are. */
static double sum_of_known(double a, double b)
{
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static double count_nvlinks(NvmlGpu *gpu, GpuValue value)
{
    double count = NAN;
    for (unsigned link = 0, active = 0; link < MOST_NVLINKS; link++)
        if (ASK(gpu, DeviceGetNvLinkState, link, &active) == STATUS_OK)
            count = sum_of_known(count, value == GPU_NVLINKS      ? 1
                                        : value == GPU_NVLINKS_UP ? active != 0
                                        : active                  ? 0
                                                                  : 1U << link);
    return count;
}

/* PICK is fmin or fmax. */
static double nvlink_speed(NvmlGpu *gpu, double (*pick)(double, double))
{
    double picked = NAN;
    for (unsigned link = 0, active = 0; link < MOST_NVLINKS; link++) {
        if (ASK(gpu, DeviceGetNvLinkState, link, &active) != STATUS_OK || !active)
            continue;
        double speed = read_field(gpu, FIELD_NVLINK_SPEED, link) / 1e3;
        if (speed > 0)
            picked = pick(picked, speed);
    }
    return picked;
}

/* Older drivers have no fields for these. */
static double old_nvlink_errors(NvmlGpu *gpu, unsigned link, GpuValue value)
{
    static const GpuValue sums[] = { [LINK_REPLAY] = GPU_NVLINK_BAD_PACKETS,
                                     [LINK_RECOVERY] = GPU_NVLINK_RECOVERIES,
                                     [LINK_CRC_FLIT] = GPU_NVLINK_CRC_ERRORS,
                                     [LINK_CRC_DATA] = GPU_NVLINK_CRC_ERRORS };
    unsigned long long errors = 0;
    double count = NAN;
    for (unsigned counter = 0; counter < G_N_ELEMENTS(sums); counter++)
        if (sums[counter] == value)
            count = sum_of_known(count, READ(errors, DeviceGetNvLinkErrorCounter, link, counter, &errors));
    return count;
}

static double nvlink_errors(NvmlGpu *gpu, GpuValue value)
{
    double total = NAN;
    for (unsigned link = 0, active = 0; link < MOST_NVLINKS; link++) {
        if (ASK(gpu, DeviceGetNvLinkState, link, &active) != STATUS_OK || !active)
            continue;
        double count = NAN;
        for (size_t i = 0; i < G_N_ELEMENTS(nvlink_counters); i++)
            if (nvlink_counters[i].sum == value)
                count = sum_of_known(count, read_field(gpu, nvlink_counters[i].field, link));
        total = sum_of_known(total, isnan(count) ? old_nvlink_errors(gpu, link, value) : count);
    }
    return total;
}

/* In the newest form that the driver knows. What an older one lacks is 0, as is what the GPU lacks. */
static NvmlFabricHealth read_fabric(NvmlGpu *gpu)
{
    NvmlFabricHealth newest = { STRUCT_VERSION(sizeof newest, 3) },
                     older = { STRUCT_VERSION(offsetof(NvmlFabricHealth, summary), 2) };
    NvmlFabric oldest = { 0 };
    if (ASK(gpu, DeviceGetGpuFabricInfoV, &newest) == STATUS_OK)
        return newest;
    if (ASK(gpu, DeviceGetGpuFabricInfoV, &older) == STATUS_OK)
        return older;
    if (ASK(gpu, DeviceGetGpuFabricInfo, &oldest) != STATUS_OK)
        return (NvmlFabricHealth){ 0 };
    gpu->erred = false;
    return (NvmlFabricHealth){ .status = oldest.status, .state = oldest.state };
}

static double fabric_state(NvmlGpu *gpu)
{
    NvmlFabricHealth fabric = read_fabric(gpu);
    if (fabric.state == 0)
        return NAN;
    return fabric.state == FABRIC_READY && fabric.status != STATUS_OK ? FABRIC_FAILED : fabric.state;
}

static double fabric_flag(NvmlGpu *gpu, unsigned shift)
{
    unsigned answer = read_fabric(gpu).health >> shift & (shift == SHIFT_CONFIGURATION ? 0xf : 0x3);
    if (answer == 0)
        return NAN;
    return shift == SHIFT_CONFIGURATION ? answer != CONFIGURATION_CORRECT : answer == ANSWER_TRUE;
}

static double nan_if_zero(double value)
{
    return value == 0 ? NAN : value;
}

static double recovery_action(NvmlGpu *gpu)
{
    double action = read_field(gpu, FIELD_RECOVERY_ACTION, 0);
    return isnan(action) ? fmax(read_field(gpu, FIELD_RESET_STATUS, 0) * RECOVERY_RESET,
                                read_field(gpu, FIELD_DRAIN_STATUS, 0) * RECOVERY_DRAIN_AND_RESET)
                         : action;
}

static double inforom_is_corrupt(NvmlGpu *gpu)
{
    unsigned status = ASK(gpu, DeviceValidateInforom);
    return status == STATUS_CORRUPT_INFOROM ? 1 : status == STATUS_OK ? 0 : NAN;
}

double nvml_read(NvmlGpu *gpu, GpuValue value)
{
    unsigned n = 0, other[3];
    unsigned long long wide = 0;
    NvmlUtilisation busy = { 0 };
    NvmlMemory memory = { 0 };
    NvmlMargin margin = { STRUCT_VERSION(sizeof margin, 1) };
    NvmlSram sram = { STRUCT_VERSION(sizeof sram, 1) };
    NvmlRepair repair = { STRUCT_VERSION(sizeof repair, 1) };
    NvmlUnrepairable unrepairable = { 0 };
    NvmlSpareRows spares = { 0 };
    gpu->erred = false;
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
    case GPU_TEMPERATURE_LIMIT:
        return READ(n, DeviceGetTemperatureThreshold, THRESHOLD_GPU, &n);
    case GPU_TEMPERATURE_SLOWDOWN:
        return READ(n, DeviceGetTemperatureThreshold, THRESHOLD_SLOWDOWN, &n);
    case GPU_TEMPERATURE_MARGIN:
        return READ(margin.degrees, DeviceGetMarginTemperature, &margin);
    case GPU_MEMORY_TEMPERATURE:
        return nan_if_zero(read_field(gpu, FIELD_MEMORY_TEMPERATURE, 0));
    case GPU_MEMORY_TEMPERATURE_LIMIT:
        return READ(n, DeviceGetTemperatureThreshold, THRESHOLD_MEMORY, &n);
    case GPU_FAN:
        return READ(n / 100.0, DeviceGetFanSpeed, &n);
    case GPU_PERFORMANCE_STATE:
        return READ(n, DeviceGetPerformanceState, &n);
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
    case GPU_THERMAL_SLOWDOWN_TIME:
        return read_field(gpu, FIELD_THERMAL_SLOWDOWN_NS, 0) / 1e9;
    case GPU_POWER_BRAKE_TIME:
        return read_field(gpu, FIELD_POWER_BRAKE_NS, 0) / 1e9;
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
    case GPU_SRAM_THRESHOLD_EXCEEDED:
        return READ(sram.threshold_exceeded != 0, DeviceGetSramEccErrorStatus, &sram);
    case GPU_CHANNEL_REPAIR_PENDING:
        return READ(repair.channel_pending != 0, DeviceGetRepairStatus, &repair);
    case GPU_TPC_REPAIR_PENDING:
        return READ(repair.tpc_pending != 0, DeviceGetRepairStatus, &repair);
    case GPU_MEMORY_UNREPAIRABLE:
        return READ(unrepairable.flag != 0, DeviceGetUnrepairableMemoryFlag_v1, &unrepairable);
    case GPU_REMAP_PENDING:
        return READ(n != 0, DeviceGetRemappedRows, &other[0], &other[1], &n, &other[2]);
    case GPU_REMAP_FAILED:
        return READ(n != 0, DeviceGetRemappedRows, &other[0], &other[1], &other[2], &n);
    case GPU_REMAPPED_CORRECTED:
        return READ(n, DeviceGetRemappedRows, &n, &other[0], &other[1], &other[2]);
    case GPU_REMAPPED_UNCORRECTED:
        return READ(n, DeviceGetRemappedRows, &other[0], &n, &other[1], &other[2]);
    case GPU_BANKS_WITHOUT_SPARES:
        return READ(spares.none, DeviceGetRowRemapperHistogram, &spares);
    case GPU_RETIREMENT_PENDING:
        return READ(n, DeviceGetRetiredPagesPendingStatus, &n);
    case GPU_RETIRED_PAGES:
        return sum_of_known(read_field(gpu, FIELD_RETIRED_SINGLE_BIT, 0),
                            read_field(gpu, FIELD_RETIRED_DOUBLE_BIT, 0));
    case GPU_INFOROM_CORRUPT:
        return inforom_is_corrupt(gpu);
    case GPU_RECOVERY:
        return recovery_action(gpu);
    case GPU_PCIE_WIDTH:
        return READ(n, DeviceGetCurrPcieLinkWidth, &n);
    case GPU_PCIE_WIDTH_MAX:
        return READ(n, DeviceGetMaxPcieLinkWidth, &n);
    case GPU_PCIE_REPLAYS:
        return READ(n, DeviceGetPcieReplayCounter, &n);
    case GPU_NVLINKS:
    case GPU_NVLINKS_UP:
    case GPU_NVLINKS_DOWN:
        return count_nvlinks(gpu, value);
    case GPU_NVLINK_SPEED:
        return nvlink_speed(gpu, fmin);
    case GPU_NVLINK_SPEED_BEST:
        return nvlink_speed(gpu, fmax);
    case GPU_NVLINK_CRC_ERRORS:
    case GPU_NVLINK_BAD_PACKETS:
    case GPU_NVLINK_RECOVERIES:
    case GPU_NVLINK_FAILURES:
        return nvlink_errors(gpu, value);
    case GPU_FABRIC:
        return fabric_state(gpu);
    case GPU_FABRIC_HEALTH:
        return nan_if_zero(read_fabric(gpu).summary);
    case GPU_FABRIC_DEGRADED:
        return fabric_flag(gpu, SHIFT_DEGRADED);
    case GPU_FABRIC_ROUTE_RECOVERY:
        return fabric_flag(gpu, SHIFT_ROUTE_RECOVERY);
    case GPU_FABRIC_ROUTE_UNHEALTHY:
        return fabric_flag(gpu, SHIFT_ROUTE_UNHEALTHY);
    case GPU_FABRIC_TIMEOUT_RECOVERY:
        return fabric_flag(gpu, SHIFT_TIMEOUT_RECOVERY);
    case GPU_FABRIC_MISCONFIGURED:
        return fabric_flag(gpu, SHIFT_CONFIGURATION);
    case GPU_ECC_DEFERRED: /* only AMD's GPUs have these three */
    case GPU_RETIREMENT_FAILED:
    case GPU_BAD_PAGES:
    case GPU_VALUE_COUNT:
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
