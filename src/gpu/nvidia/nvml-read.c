/* Reads a GPU's values and processes through NVML. */
#include "gpu/nvidia/nvlink-counters.h"
#include "gpu/nvidia/nvml-calls.h"

#include <limits.h>
#include <math.h>

/* Calls the function NAME about `gpu`, and gives RESULT if that succeeds, or else NaN. */
#define READ(result, name, ...) (ASK(gpu, name, __VA_ARGS__) == STATUS_OK ? (double)(result) : (double)NAN)

static double read_field(NvmlGpu *gpu, unsigned id, unsigned scope)
{
    NvmlField field = { id, scope };
    if (ASK(gpu, DeviceGetFieldValues, 1, &field) != STATUS_OK ||
        nvml_note_fault(gpu, field.status) != STATUS_OK)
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

/* Older drivers have no fields for these counters, only this older call. */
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

/* Asks for the newest version of the structure that the driver knows. Members that the driver or the GPU
 * lacks are 0. */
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
