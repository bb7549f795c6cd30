/* A libnvidia-ml.so.1 that answers from a recorded machine. machine.h says how to steer it. */
#include "base/text.h"
#include "gpu/nvidia/nvlink-counters.h"
#include "gpu/nvidia/nvml-api.h"
#include "machine.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define DECLARE(name, parameters) unsigned nvml##name parameters;
NVML_FUNCTIONS(DECLARE)
const char *nvmlErrorString(unsigned status);

#define INDEX(handle) (GPOINTER_TO_INT(handle) - 1)
#define POWER(key) "gpu_power_readings/" key "|power_readings/" key
#define DRAW POWER("power_draw") "|gpu_power_readings/average_power_draw"
#define LIMIT "gpu_power_readings/requested_power_limit|power_readings/power_limit"
#define WIDTHS "pci/pci_gpu_link_info/link_widths/"
#define HEALTH "fabric/health/"
#define REASON_TIME "clocks_event_reasons_counters/clocks_event_reasons_counters_"
#define CLOCK(group, domain) ((domain) == DOMAIN_MEMORY ? group "/mem_clock" : group "/graphics_clock")

/* Why the readings of the current call were no numbers. */
static unsigned refusal = STATUS_UNSUPPORTED;

/* The status that a test asked FUNCTION to return. */
static unsigned fault(NvmlHandle gpu, const char *function)
{
    refusal = STATUS_UNSUPPORTED;
    const char *wish = machine_text(INDEX(gpu), function);
    while (g_strcmp0(wish, "hang") == 0)
        pause();
    if (g_strcmp0(wish, "crash") == 0)
        raise(SIGKILL);
    return wish ? g_ascii_strtoull(wish, NULL, 10) : STATUS_OK;
}

#define MAY_FAIL(gpu)                                                                                        \
    unsigned wished = fault(gpu, __func__);                                                                  \
    if (wished != STATUS_OK)                                                                                 \
    return wished

/* Where a report has these words, the call that nvidia-smi made gave that status. */
static unsigned status_of(const char *text)
{
    for (unsigned status = 1; text && status <= STATUS_VERSION_MISMATCH; status++)
        if (strcmp(text, nvmlErrorString(status)) == 0)
            return strcmp(text, "Unknown Error") == 0 ? STATUS_UNKNOWN : status;
    return STATUS_UNSUPPORTED;
}

/* A number before its unit, or a flag; NaN for N/A and the like. */
static double number(NvmlHandle gpu, const char *keys)
{
    static const char *const yes[] = { "Enabled", "Yes", "Active", "True", "Degraded", NULL };
    static const char *const no[] = { "Disabled", "No", "Not Active", "False", "Full", NULL };
    const char *text = machine_text(INDEX(gpu), keys);
    if (text && (g_strv_contains(yes, text) || g_strv_contains(no, text)))
        return g_strv_contains(yes, text);
    if (text && g_ascii_isdigit(text[*text == '-' || *text == 'P']))
        return g_ascii_strtod(text + (*text == 'P'), NULL);
    if (status_of(text) != STATUS_UNSUPPORTED)
        refusal = status_of(text);
    return NAN;
}

static unsigned give(double value, unsigned *out)
{
    if (isnan(value))
        return refusal;
    *out = lround(value);
    return STATUS_OK;
}

static unsigned give_wide(double value, unsigned long long *out)
{
    if (isnan(value) || refusal != STATUS_UNSUPPORTED)
        return refusal;
    *out = llround(value);
    return STATUS_OK;
}

static unsigned give_text(const char *text, char *out, unsigned size)
{
    if (!text || strcmp(text, "N/A") == 0)
        return STATUS_UNSUPPORTED;
    return g_strlcpy(out, text, size) < size ? STATUS_OK : STATUS_TOO_SMALL;
}

/* Defines a function whose parameters after the GPU are given, and whose status is RESULT. */
#define DEVICE(name, result, ...)                                                                            \
    unsigned nvmlDevice##name(NvmlHandle gpu, ##__VA_ARGS__)                                                 \
    {                                                                                                        \
        MAY_FAIL(gpu);                                                                                       \
        return result;                                                                                       \
    }
#define NUMBER(name, keys, scale) DEVICE(name, give(number(gpu, keys) * (scale), out), unsigned *out)
#define PAIR(name, first, second, scale)                                                                     \
    DEVICE(name, give(number(gpu, first) * (scale), a) | give(number(gpu, second) * (scale), b),             \
           unsigned *a, unsigned *b)
#define CLOCKS(name, group)                                                                                  \
    DEVICE(name, give(number(gpu, CLOCK(group, domain)), out), unsigned domain, unsigned *out)

const char *nvmlErrorString(unsigned status)
{
    static const char *const texts[] = {
        [STATUS_BAD_ARGUMENT] = "Invalid Argument",
        [STATUS_UNSUPPORTED] = "Not Supported",
        [STATUS_NO_PERMISSION] = "Insufficient Permissions",
        [STATUS_NO_DRIVER] = "Driver Not Loaded",
        [STATUS_NO_POWER] = "Insufficient External Power",
        [STATUS_GPU_LOST] = "GPU is lost",
        [STATUS_RESET_REQUIRED] = "GPU requires reset",
        [STATUS_VERSION_MISMATCH] = "Driver/library version mismatch",
    };
    return status < G_N_ELEMENTS(texts) && texts[status] ? texts[status] : "Unknown Error";
}

unsigned nvmlInit_v2(void)
{
    MAY_FAIL(NULL);
    return machine_load() ? STATUS_OK : STATUS_NO_DRIVER;
}

unsigned nvmlShutdown(void)
{
    return fault(NULL, __func__);
}

unsigned nvmlSystemGetDriverVersion(char *out, unsigned size)
{
    return give_text(machine_text(-1, "driver_version"), out, size);
}

unsigned nvmlSystemGetCudaDriverVersion(int *out)
{
    double version = number(NULL, "cuda_version");
    return give(1000 * floor(version) + 100 * (version - floor(version)), (unsigned *)out);
}

/* Item INDEX of one field of a GPU's processes, or NULL. */
static const char *process_field(int gpu, const char *field, unsigned index)
{
    g_autofree char *key = g_strconcat("processes/process_info/", field, NULL);
    const char *text = machine_text(gpu, key);
    g_auto(GStrv) items = g_strsplit(text ? text : "", ",", -1);
    return index < g_strv_length(items) ? g_intern_string(items[index]) : NULL;
}

unsigned nvmlSystemGetProcessName(unsigned pid, char *out, unsigned size)
{
    for (unsigned gpu = 0; gpu < machine_gpus(); gpu++)
        for (unsigned i = 0; process_field(gpu, "pid", i); i++)
            if (g_ascii_strtoull(process_field(gpu, "pid", i), NULL, 10) == pid)
                return give_text(process_field(gpu, "process_name", i), out, size);
    return STATUS_UNSUPPORTED;
}

unsigned nvmlDeviceGetComputeRunningProcesses_v3(NvmlHandle gpu, unsigned *count, NvmlProcess *out)
{
    MAY_FAIL(gpu);
    unsigned found = 0;
    for (unsigned i = 0; process_field(INDEX(gpu), "pid", i); i++) {
        const char *memory = process_field(INDEX(gpu), "used_memory", i);
        if (g_strcmp0(process_field(INDEX(gpu), "type", i), "G") == 0)
            continue;
        if (found == *count)
            return STATUS_TOO_SMALL;
        out[found++] = (NvmlProcess){ g_ascii_strtoull(process_field(INDEX(gpu), "pid", i), NULL, 10),
                                      memory ? g_ascii_strtoull(memory, NULL, 10) << 20 : ~0ULL };
    }
    *count = found;
    return STATUS_OK;
}

unsigned nvmlDeviceGetCount_v2(unsigned *out)
{
    MAY_FAIL(NULL);
    return give(machine_gpus(), out);
}

unsigned nvmlDeviceGetHandleByIndex_v2(unsigned index, NvmlHandle *out)
{
    *out = GINT_TO_POINTER(index + 1);
    return index < machine_gpus() ? fault(*out, __func__) : STATUS_BAD_ARGUMENT;
}

/* A lock or a lowered application clock holds the clock. */
static double current_clock(NvmlHandle gpu, unsigned domain)
{
    double locked = number(gpu, domain == DOMAIN_MEMORY ? "locked_memory_clock" : "locked_clock");
    double clock = number(gpu, CLOCK("clocks", domain));
    double set = number(gpu, CLOCK("applications_clocks", domain));
    return locked > 0                                                        ? locked
           : set < number(gpu, CLOCK("default_applications_clocks", domain)) ? set
                                                                             : clock;
}

static double clock_reasons(NvmlHandle gpu)
{
    double mask = 0;
    for (unsigned bit = 0; bit < REASON_COUNT; bit++) {
        g_autofree char *keys = g_strdup_printf(
            "clocks_event_reasons/clocks_event_reason_%s|clocks_throttle_reasons/clocks_throttle_reason_%s",
            reason_names[bit], reason_names[bit]);
        mask += number(gpu, keys) * (1 << bit);
    }
    return mask;
}

static double ecc_errors(NvmlHandle gpu, unsigned kind, unsigned period)
{
    static const char *const counters[][5] = {
        [ECC_CORRECTED] = { "sram_correctable", "dram_correctable" },
        [ECC_UNCORRECTED] = { "sram_uncorrectable", "sram_uncorrectable_parity", "sram_uncorrectable_secded",
                              "dram_uncorrectable" },
    };
    double total = NAN;
    for (const char *const *name = counters[kind]; *name; name++) {
        g_autofree char *key =
            g_strconcat("ecc_errors/", period == ECC_VOLATILE ? "volatile/" : "aggregate/", *name, NULL);
        if (!isnan(number(gpu, key)))
            total = fmax(total, 0) + number(gpu, key);
    }
    return total;
}

static double compute_mode(NvmlHandle gpu)
{
    const char *mode = machine_text(INDEX(gpu), "compute_mode");
    return !mode ? NAN : strcmp(mode, "Prohibited") == 0 ? 2.0 : strcmp(mode, "Default") == 0 ? 0.0 : 3.0;
}

static double nvlink(NvmlHandle gpu, unsigned link)
{
    const char *links = machine_text(INDEX(gpu), "nvlinks");
    return links && link < strlen(links) ? (double)(links[link] != '0') : NAN;
}

/* The place of the text at KEY among WORDS, counted from 1; or 0. */
static unsigned word_at(NvmlHandle gpu, const char *key, const char *const *words)
{
    for (unsigned i = 0; words[i]; i++)
        if (g_strcmp0(machine_text(INDEX(gpu), key), words[i]) == 0)
            return i + 1;
    return 0;
}

static unsigned fabric(NvmlHandle gpu, NvmlFabric *out)
{
    *out =
        (NvmlFabric){ .status = word_at(gpu, "fabric/status", WORDS("Success")) ? STATUS_OK : STATUS_UNKNOWN,
                      .state =
                          word_at(gpu, "fabric/state", WORDS("Not Started", "In Progress", "Completed")) };
    return STATUS_OK;
}

static unsigned answer(NvmlHandle gpu, const char *key)
{
    return isnan(number(gpu, key)) ? 0 : number(gpu, key) ? ANSWER_TRUE : ANSWER_FALSE;
}

/* A driver knows version 3 only if its report has a summary. */
static unsigned fabric_health(NvmlHandle gpu, NvmlFabricHealth *out)
{
    enum { STATUS_WRONG_VERSION = 25 };
    bool newest = out->version == STRUCT_VERSION(sizeof *out, 3);
    if (newest ? !machine_text(INDEX(gpu), HEALTH "summary")
               : out->version != STRUCT_VERSION(offsetof(NvmlFabricHealth, summary), 2))
        return STATUS_WRONG_VERSION;
    NvmlFabric basic;
    fabric(gpu, &basic);
    out->status = basic.status;
    out->state = basic.state;
    out->health =
        answer(gpu, HEALTH "bandwidth") << SHIFT_DEGRADED |
        answer(gpu, HEALTH "route_recovery_in_progress") << SHIFT_ROUTE_RECOVERY |
        answer(gpu, HEALTH "route_unhealthy") << SHIFT_ROUTE_UNHEALTHY |
        answer(gpu, HEALTH "access_timeout_recovery") << SHIFT_TIMEOUT_RECOVERY |
        word_at(gpu, HEALTH "incorrect_configuration",
                WORDS("None", "Incorrect SystemGUID", "Incorrect Chassis Serial Number", "No Partition"))
            << SHIFT_CONFIGURATION;
    if (newest)
        out->summary = word_at(gpu, HEALTH "summary", WORDS("Healthy", "Unhealthy", "Limited Capacity"));
    return STATUS_OK;
}

static double nvlink_errors(NvmlHandle gpu, unsigned link, const char *label)
{
    g_autofree char *key = g_strdup_printf("link%u/%s", link, label);
    return number(gpu, key);
}

static double field_value(NvmlHandle gpu, const NvmlField *field)
{
    static const struct {
        unsigned id;
        const char *key;
        double scale;
    } fields[] = {
        { FIELD_RETIRED_SINGLE_BIT, "retired_pages/multiple_single_bit_retirement/retired_count", 1 },
        { FIELD_RETIRED_DOUBLE_BIT, "retired_pages/double_bit_retirement/retired_count", 1 },
        { FIELD_MEMORY_TEMPERATURE, "temperature/memory_temp", 1 },
        { FIELD_RESET_STATUS, "gpu_reset_status/reset_required", 1 },
        { FIELD_DRAIN_STATUS, "gpu_reset_status/drain_and_reset_recommended", 1 },
        { FIELD_THERMAL_SLOWDOWN_NS, REASON_TIME "hw_therm_slowdown", 1e3 },
        { FIELD_POWER_BRAKE_NS, REASON_TIME "hw_power_brake", 1e3 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].id == field->id)
            return number(gpu, fields[i].key) * fields[i].scale;
    for (size_t i = 0; i < G_N_ELEMENTS(nvlink_counters); i++)
        if (nvlink_counters[i].field == field->id)
            return nvlink_errors(gpu, field->scope, nvlink_counters[i].label);
    if (field->id == FIELD_NVLINK_SPEED && nvlink(gpu, field->scope) == 1)
        return machine_text(INDEX(gpu), "nvlinks")[field->scope] == 's' ? 12500 : 26562;
    unsigned action =
        word_at(gpu, "gpu_recovery_action", WORDS("None", "Reset", "Reboot", "Drain P2P", "Drain and Reset"));
    return field->id == FIELD_RECOVERY_ACTION && action ? action - 1.0 : NAN;
}

static unsigned give_fields(NvmlHandle gpu, int count, NvmlField *fields)
{
    for (NvmlField *field = fields; field < fields + count; field++) {
        field->type = TYPE_WIDE;
        field->status = give_wide(field_value(gpu, field), &field->value.wide);
    }
    return STATUS_OK;
}

static const char *const thresholds[] = { [0] = "temperature/gpu_temp_max_threshold",
                                          [THRESHOLD_SLOWDOWN] = "temperature/gpu_temp_slow_threshold",
                                          [THRESHOLD_MEMORY] = "temperature/gpu_temp_max_mem_threshold",
                                          [THRESHOLD_GPU] = "temperature/gpu_temp_max_gpu_threshold" };
static const char *const link_counters[] = { [LINK_REPLAY] = "Replay Errors",
                                             [LINK_RECOVERY] = "Recovery Errors",
                                             [LINK_CRC_FLIT] = "CRC Errors",
                                             [LINK_CRC_DATA] = "CRC Data Errors" };

static unsigned set_lock(NvmlHandle gpu, unsigned domain, unsigned low, unsigned high)
{
    if (low > high || high > number(gpu, CLOCK("max_clocks", domain)))
        return STATUS_BAD_ARGUMENT;
    machine_set(INDEX(gpu), domain == DOMAIN_MEMORY ? "locked_memory_clock" : "locked_clock", "%u", high);
    return STATUS_OK;
}

static unsigned set_application_clocks(NvmlHandle gpu, double memory, double graphics)
{
    if (isnan(number(gpu, "applications_clocks/graphics_clock")))
        return STATUS_UNSUPPORTED;
    if (memory > number(gpu, "max_clocks/mem_clock") || graphics > number(gpu, "max_clocks/graphics_clock"))
        return STATUS_BAD_ARGUMENT;
    machine_set(INDEX(gpu), "applications_clocks/mem_clock", "%.0f MHz", memory);
    machine_set(INDEX(gpu), "applications_clocks/graphics_clock", "%.0f MHz", graphics);
    return STATUS_OK;
}

static unsigned set_power_limit(NvmlHandle gpu, double watts)
{
    if (watts < number(gpu, POWER("min_power_limit")) || watts > number(gpu, POWER("max_power_limit")))
        return STATUS_BAD_ARGUMENT;
    machine_set(INDEX(gpu), "gpu_power_readings/requested_power_limit", "%.0f W", watts);
    machine_set(INDEX(gpu), "gpu_power_readings/current_power_limit", "%.0f W", watts);
    return STATUS_OK;
}

static unsigned set_persistence(NvmlHandle gpu, unsigned on)
{
    machine_set(INDEX(gpu), "persistence_mode", on ? "Enabled" : "Disabled");
    return STATUS_OK;
}

// clang-format off
DEVICE(GetName, give_text(machine_text(INDEX(gpu), "product_name"), out, size), char *out, unsigned size)
DEVICE(GetSerial, give_text(machine_text(INDEX(gpu), "serial"), out, size), char *out, unsigned size)
DEVICE(GetVbiosVersion, give_text(machine_text(INDEX(gpu), "vbios_version"), out, size), char *out, unsigned size)
DEVICE(GetUUID, give_text(machine_text(INDEX(gpu), "uuid"), out, size), char *out, unsigned size)
DEVICE(GetPciInfo_v3, give_text(machine_text(INDEX(gpu), "pci/pci_bus_id"), out->bus_id, sizeof out->bus_id),
       NvmlPci *out)
DEVICE(GetUtilizationRates, give(number(gpu, "utilization/gpu_util"), &out->gpu) |
       give(number(gpu, "utilization/memory_util"), &out->memory), NvmlUtilisation *out)
DEVICE(GetMemoryInfo, give_wide(0x1p20 * number(gpu, "fb_memory_usage/total"), &out->total) |
       give_wide(0x1p20 * number(gpu, "fb_memory_usage/free"), &out->free) |
       give_wide(0x1p20 * number(gpu, "fb_memory_usage/used"), &out->used), NvmlMemory *out)
DEVICE(GetTemperature, sensor == SENSOR_DIE ? give(number(gpu, "temperature/gpu_temp"), out) : STATUS_BAD_ARGUMENT,
       unsigned sensor, unsigned *out)
DEVICE(GetClockInfo, give(current_clock(gpu, domain), out), unsigned domain, unsigned *out)
CLOCKS(GetMaxClockInfo, "max_clocks")
CLOCKS(GetApplicationsClock, "applications_clocks")
CLOCKS(GetDefaultApplicationsClock, "default_applications_clocks")
NUMBER(GetPowerUsage, DRAW, 1e3)
NUMBER(GetPowerManagementLimit, LIMIT, 1e3)
NUMBER(GetEnforcedPowerLimit, "gpu_power_readings/current_power_limit|power_readings/enforced_power_limit", 1e3)
NUMBER(GetPowerManagementDefaultLimit, POWER("default_power_limit"), 1e3)
PAIR(GetPowerManagementLimitConstraints, POWER("min_power_limit"), POWER("max_power_limit"), 1e3)
/* As if it had drawn its present power since boot. */
DEVICE(GetTotalEnergyConsumption, give_wide(number(gpu, DRAW) * g_get_monotonic_time() / 1e3, out),
       unsigned long long *out)
DEVICE(GetCurrentClocksEventReasons, give_wide(clock_reasons(gpu), out), unsigned long long *out)
NUMBER(GetPersistenceMode, "persistence_mode", 1)
DEVICE(GetComputeMode, give(compute_mode(gpu), out), unsigned *out)
PAIR(GetMigMode, "mig_mode/current_mig", "mig_mode/pending_mig", 1)
PAIR(GetEccMode, "ecc_mode/current_ecc", "ecc_mode/pending_ecc", 1)
DEVICE(GetTotalEccErrors, give_wide(ecc_errors(gpu, kind, period), out), unsigned kind, unsigned period,
       unsigned long long *out)
DEVICE(GetRemappedRows, give(number(gpu, "remapped_rows/remapped_row_corr"), corrected) |
       give(number(gpu, "remapped_rows/remapped_row_unc"), uncorrected) |
       give(number(gpu, "remapped_rows/remapped_row_pending"), pending) |
       give(number(gpu, "remapped_rows/remapped_row_failure"), failed),
       unsigned *corrected, unsigned *uncorrected, unsigned *pending, unsigned *failed)
NUMBER(GetRetiredPagesPendingStatus, "retired_pages/pending_retirement", 1)
NUMBER(GetCurrPcieLinkWidth, WIDTHS "current_link_width", 1)
NUMBER(GetMaxPcieLinkWidth, WIDTHS "max_link_width", 1)
DEVICE(GetNvLinkState, give(nvlink(gpu, link), out), unsigned link, unsigned *out)
DEVICE(GetGpuFabricInfo, fabric(gpu, out), NvmlFabric *out)
DEVICE(GetGpuFabricInfoV, fabric_health(gpu, out), NvmlFabricHealth *out)
DEVICE(GetNvLinkErrorCounter, give_wide(nvlink_errors(gpu, link, link_counters[counter]), out), unsigned link,
       unsigned counter, unsigned long long *out)
DEVICE(GetFieldValues, give_fields(gpu, count, fields), int count, NvmlField *fields)
DEVICE(GetTemperatureThreshold, give(number(gpu, thresholds[which]), out), unsigned which, unsigned *out)
DEVICE(GetMarginTemperature, give(number(gpu, "temperature/gpu_temp_tlimit"), (unsigned *)&out->degrees), NvmlMargin *out)
NUMBER(GetFanSpeed, "fan_speed", 1)
NUMBER(GetPerformanceState, "performance_state", 1)
DEVICE(GetSramEccErrorStatus, give(number(gpu, "ecc_errors/aggregate/sram_threshold_exceeded"), &out->threshold_exceeded),
       NvmlSram *out)
DEVICE(GetRepairStatus, give(number(gpu, "ecc_errors/channel_repair_pending"), &out->channel_pending) |
       give(number(gpu, "ecc_errors/tpc_repair_pending"), &out->tpc_pending), NvmlRepair *out)
DEVICE(GetUnrepairableMemoryFlag_v1, give(number(gpu, "ecc_errors/unrepairable_memory"), &out->flag), NvmlUnrepairable *out)
DEVICE(GetRowRemapperHistogram, give(number(gpu, "remapped_rows/row_remapper_histogram/row_remapper_histogram_none"),
       &out->none), NvmlSpareRows *out)
NUMBER(GetPcieReplayCounter, "pci/replay_counter", 1)
DEVICE(ValidateInforom, STATUS_OK)
DEVICE(SetPersistenceMode, set_persistence(gpu, on), unsigned on)
DEVICE(SetGpuLockedClocks, set_lock(gpu, DOMAIN_GRAPHICS, low, high), unsigned low, unsigned high)
DEVICE(ResetGpuLockedClocks, set_lock(gpu, DOMAIN_GRAPHICS, 0, 0))
DEVICE(SetMemoryLockedClocks, set_lock(gpu, DOMAIN_MEMORY, low, high), unsigned low, unsigned high)
DEVICE(ResetMemoryLockedClocks, set_lock(gpu, DOMAIN_MEMORY, 0, 0))
DEVICE(SetApplicationsClocks, set_application_clocks(gpu, memory, graphics), unsigned memory, unsigned graphics)
DEVICE(ResetApplicationsClocks, set_application_clocks(gpu, number(gpu, "default_applications_clocks/mem_clock"),
       number(gpu, "default_applications_clocks/graphics_clock")))
DEVICE(SetPowerManagementLimit, set_power_limit(gpu, milliwatts / 1e3), unsigned milliwatts)
// clang-format on
