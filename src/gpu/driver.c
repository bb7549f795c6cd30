#include "gpu/driver.h"

#include "base/text.h"

#include <math.h>

const char *gpu_value_name(GpuValue value)
{
    static const char *const names[GPU_VALUE_COUNT] = {
        [GPU_UTILISATION] = "utilisation",
        [GPU_MEMORY_UTILISATION] = "memory_utilisation",
        [GPU_MEMORY_TOTAL] = "memory_total",
        [GPU_MEMORY_USED] = "memory_used",
        [GPU_TEMPERATURE] = "temperature",
        [GPU_TEMPERATURE_LIMIT] = "temperature_limit",
        [GPU_TEMPERATURE_SLOWDOWN] = "temperature_slowdown",
        [GPU_TEMPERATURE_MARGIN] = "temperature_margin",
        [GPU_MEMORY_TEMPERATURE] = "memory_temperature",
        [GPU_MEMORY_TEMPERATURE_LIMIT] = "memory_temperature_limit",
        [GPU_FAN] = "fan",
        [GPU_PERFORMANCE_STATE] = "performance_state",
        [GPU_CLOCK] = "clock",
        [GPU_CLOCK_MAX] = "clock_max",
        [GPU_MEMORY_CLOCK] = "memory_clock",
        [GPU_MEMORY_CLOCK_MAX] = "memory_clock_max",
        [GPU_APPLICATION_CLOCK] = "application_clock",
        [GPU_APPLICATION_CLOCK_DEFAULT] = "application_clock_default",
        [GPU_APPLICATION_MEMORY_CLOCK] = "application_memory_clock",
        [GPU_APPLICATION_MEMORY_CLOCK_DEFAULT] = "application_memory_clock_default",
        [GPU_POWER] = "power",
        [GPU_POWER_LIMIT] = "power_limit",
        [GPU_POWER_LIMIT_ENFORCED] = "power_limit_enforced",
        [GPU_POWER_LIMIT_DEFAULT] = "power_limit_default",
        [GPU_POWER_LIMIT_MIN] = "power_limit_min",
        [GPU_POWER_LIMIT_MAX] = "power_limit_max",
        [GPU_ENERGY] = "energy",
        [GPU_CLOCK_REASONS] = "clock_reasons",
        [GPU_THERMAL_SLOWDOWN_TIME] = "thermal_slowdown_time",
        [GPU_POWER_BRAKE_TIME] = "power_brake_time",
        [GPU_PERSISTENCE] = "persistence",
        [GPU_COMPUTE_MODE] = "compute_mode",
        [GPU_MIG] = "mig",
        [GPU_ECC] = "ecc",
        [GPU_ECC_CORRECTED] = "ecc_corrected",
        [GPU_ECC_UNCORRECTED] = "ecc_uncorrected",
        [GPU_ECC_DEFERRED] = "ecc_deferred",
        [GPU_ECC_UNCORRECTED_LIFETIME] = "ecc_uncorrected_lifetime",
        [GPU_SRAM_THRESHOLD_EXCEEDED] = "sram_threshold_exceeded",
        [GPU_CHANNEL_REPAIR_PENDING] = "channel_repair_pending",
        [GPU_TPC_REPAIR_PENDING] = "tpc_repair_pending",
        [GPU_MEMORY_UNREPAIRABLE] = "memory_unrepairable",
        [GPU_REMAP_PENDING] = "remap_pending",
        [GPU_REMAP_FAILED] = "remap_failed",
        [GPU_REMAPPED_CORRECTED] = "remapped_corrected",
        [GPU_REMAPPED_UNCORRECTED] = "remapped_uncorrected",
        [GPU_BANKS_WITHOUT_SPARES] = "banks_without_spares",
        [GPU_RETIREMENT_PENDING] = "retirement_pending",
        [GPU_RETIREMENT_FAILED] = "retirement_failed",
        [GPU_RETIRED_PAGES] = "retired_pages",
        [GPU_BAD_PAGES] = "bad_pages",
        [GPU_INFOROM_CORRUPT] = "inforom_corrupt",
        [GPU_RECOVERY] = "recovery",
        [GPU_PCIE_WIDTH] = "pcie_width",
        [GPU_PCIE_WIDTH_MAX] = "pcie_width_max",
        [GPU_PCIE_REPLAYS] = "pcie_replays",
        [GPU_NVLINKS] = "nvlinks",
        [GPU_NVLINKS_UP] = "nvlinks_up",
        [GPU_NVLINKS_DOWN] = "nvlinks_down",
        [GPU_NVLINK_SPEED] = "nvlink_speed",
        [GPU_NVLINK_SPEED_BEST] = "nvlink_speed_best",
        [GPU_NVLINK_CRC_ERRORS] = "nvlink_crc_errors",
        [GPU_NVLINK_BAD_PACKETS] = "nvlink_bad_packets",
        [GPU_NVLINK_RECOVERIES] = "nvlink_recoveries",
        [GPU_NVLINK_FAILURES] = "nvlink_failures",
        [GPU_FABRIC] = "fabric",
        [GPU_FABRIC_HEALTH] = "fabric_health",
        [GPU_FABRIC_DEGRADED] = "fabric_degraded",
        [GPU_FABRIC_ROUTE_RECOVERY] = "fabric_route_recovery",
        [GPU_FABRIC_ROUTE_UNHEALTHY] = "fabric_route_unhealthy",
        [GPU_FABRIC_TIMEOUT_RECOVERY] = "fabric_timeout_recovery",
        [GPU_FABRIC_MISCONFIGURED] = "fabric_misconfigured",
    };
    return names[value];
}

GpuDriver *gpu_driver_new(Pool *pool, const GpuVendor *vendor)
{
    GpuDriver *driver = pool_alloc(pool, sizeof *driver);
    *driver = (GpuDriver){ vendor, .gpus = pool_array(pool), .seconds = NAN, .pool = pool };
    return driver;
}

Gpu *gpu_driver_add(GpuDriver *driver)
{
    Gpu *gpu = pool_alloc(driver->pool, sizeof *gpu);
    gpu->index = (int)driver->gpus->len;
    for (int i = 0; i < GPU_VALUE_COUNT; i++)
        gpu->values[i] = NAN;
    g_ptr_array_add(driver->gpus, gpu);
    driver->attached = MAX(driver->attached, gpu->index + 1);
    return gpu;
}

GArray *gpu_driver_processes(GpuDriver *driver, Gpu *gpu)
{
    return gpu->processes = gpu->processes ?: pool_values(driver->pool, sizeof(GpuProcess));
}

void gpu_driver_break(GpuDriver *driver, Error *error)
{
    driver->broken = pool_keep(driver->pool, error, (GDestroyNotify)error_free);
}

bool gpu_name_has(const Gpu *gpu, const char *const *words)
{
    for (; gpu->name && *words; words++)
        if (strstr(gpu->name, *words))
            return true;
    return false;
}

bool gpu_is_module(const Gpu *gpu)
{
    return gpu_name_has(gpu, WORDS("SXM", "HBM3", "PG50", " H20", " H800", "B100", "B200", "B300", "MI300X",
                                   "MI325X", "MI350X", "MI355X")) &&
           !gpu_name_has(gpu, WORDS("PCIe", "PCIE", "NVL", "GH200"));
}

void gpu_set_fault_from_recovery(Gpu *gpu)
{
    static const char *const faults[] = {
        [RECOVERY_RESET] = GPU_NEEDS_RESET,
        [RECOVERY_REBOOT] = "needs the node to be rebooted",
        [RECOVERY_DRAIN_PEERS] = "needs its traffic with other GPUs to be stopped",
        [RECOVERY_DRAIN_AND_RESET] = "needs to be drained and reset",
        [RECOVERY_OTHER] = "needs the recovery action that 'nvidia-smi -q' names",
    };
    if (!gpu->fault && gpu->values[GPU_RECOVERY] > 0)
        gpu->fault = faults[(int)fmin(gpu->values[GPU_RECOVERY], RECOVERY_OTHER)];
}

void gpu_keep_worse(Gpu *gpu, const Gpu *other)
{
    static const GpuValue rising[] = { GPU_TEMPERATURE,       GPU_ECC_UNCORRECTED,   GPU_INFOROM_CORRUPT,
                                       GPU_NVLINK_SPEED_BEST, GPU_NVLINK_CRC_ERRORS, GPU_NVLINK_BAD_PACKETS,
                                       GPU_NVLINK_RECOVERIES, GPU_NVLINK_FAILURES };
    double *own = gpu->values;
    const double *theirs = other->values;
    for (size_t i = 0; i < G_N_ELEMENTS(rising); i++)
        own[rising[i]] = fmax(own[rising[i]], theirs[rising[i]]);
    own[GPU_NVLINK_SPEED] = fmin(own[GPU_NVLINK_SPEED], theirs[GPU_NVLINK_SPEED]);
    if (theirs[GPU_NVLINKS_UP] < own[GPU_NVLINKS_UP]) {
        own[GPU_NVLINKS_UP] = theirs[GPU_NVLINKS_UP];
        own[GPU_NVLINKS_DOWN] = theirs[GPU_NVLINKS_DOWN];
    }
    for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++) {
        own[value] = isnan(own[value]) ? theirs[value] : own[value];
        gpu->erred[value] |= other->erred[value];
    }
    gpu->name = gpu->name ?: other->name;
    gpu->fault = gpu->fault ?: other->fault;
    gpu->erred_field = gpu->erred_field ?: other->erred_field;
    gpu->processes = gpu->processes ?: other->processes;
}

/* A value that is unknown is left out, and one that the driver gave an error for is this text. */
#define ERRED "error"

static json_t *gpu_to_json(const Gpu *gpu)
{
    json_t *values = json_object(), *processes = gpu->processes ? json_array() : json_null();
    for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++)
        if (gpu->erred[value] || !isnan(gpu->values[value]))
            json_object_set_new(values, gpu_value_name(value),
                                gpu->erred[value] ? json_text(ERRED) : json_figure(gpu->values[value]));
    for (guint i = 0; gpu->processes && i < gpu->processes->len; i++) {
        const GpuProcess *process = &g_array_index(gpu->processes, GpuProcess, i);
        json_array_append_new(processes,
                              json_pack("{sIsoso}", "pid", (json_int_t)process->pid, "memory",
                                        json_figure(process->memory), "name", json_text(process->name)));
    }
    return json_pack("{sosososososososo}", "name", json_text(gpu->name), "bus_id", json_text(gpu->bus_id),
                     "uuid", json_text(gpu->uuid), "serial", json_text(gpu->serial), "vbios",
                     json_text(gpu->vbios), "fault", json_text(gpu->fault), "values", values, "processes",
                     processes);
}

json_t *gpu_driver_to_json(const GpuDriver *driver)
{
    if (driver->broken)
        return json_pack("{sbsoso}", "absent", driver->absent, "error", json_text(driver->broken->message),
                         "hint", json_text(driver->broken->hint));
    json_t *gpus = json_array();
    EACH(const Gpu, gpu, driver->gpus)
        json_array_append_new(gpus, gpu_to_json(gpu));
    return json_pack("{sososo}", "driver", json_text(driver->version), "cuda", json_text(driver->cuda),
                     "gpus", gpus);
}

static void read_gpu(GpuDriver *driver, const json_t *object)
{
    Gpu *gpu = gpu_driver_add(driver);
    gpu->name = json_text_at(object, "name");
    gpu->bus_id = json_text_at(object, "bus_id");
    gpu->uuid = json_text_at(object, "uuid");
    gpu->serial = json_text_at(object, "serial");
    gpu->vbios = json_text_at(object, "vbios");
    gpu->fault = json_text_at(object, "fault");
    const json_t *values = json_at(object, "values");
    for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++) {
        const json_t *saved = json_object_get(values, gpu_value_name(value));
        gpu->values[value] = json_figure_value(saved);
        gpu->erred[value] = text_is(json_string_value(saved), ERRED);
    }
    size_t i;
    json_t *item, *processes = json_at(object, "processes");
    if (json_is_array(processes))
        gpu_driver_processes(driver, gpu);
    json_array_foreach(processes, i, item) {
        GpuProcess process = { json_integer_value(json_at(item, "pid")), json_figure_at(item, "memory") };
        g_strlcpy(process.name, json_text_at(item, "name") ?: "", sizeof process.name);
        g_array_append_val(gpu->processes, process);
    }
}

void gpu_driver_read(GpuDriver *driver, const json_t *object)
{
    if (json_text_at(object, "error")) {
        Error *err = NULL;
        error_set(&err, "%s", json_text_at(object, "error"));
        err->hint = g_strdup(json_text_at(object, "hint"));
        gpu_driver_break(driver, err);
    }
    driver->absent = json_is_true(json_at(object, "absent"));
    driver->version = json_text_at(object, "driver");
    driver->cuda = json_text_at(object, "cuda");
    size_t i;
    json_t *gpu;
    json_array_foreach(json_at(object, "gpus"), i, gpu)
        read_gpu(driver, gpu);
}
