#include "gpu/nvidia/smi-fields.h"

#include "base/text.h"

#include <fnmatch.h>
#include <math.h>

typedef enum {
    AS_NUMBER,
    AS_SUM,
    AS_REASON, /* a flag, for the bit in `scale` */
    AS_ACTION, /* a flag, for the RecoveryAction in `scale` */
    AS_WORD,
    AS_FABRIC_STATUS,
    AS_INFOROM,
} ValueForm;

typedef struct {
    const char *section; /* a pattern of the path, up to the field's name */
    const char *names;   /* that drivers give the field in XML and in text, between spaces */
    GpuValue value;
    ValueForm form;
    double scale;
} Reading;

#define REASONS "clocks_*_reasons/*"
#define REASON(name) name " clocks_event_reason_" name " clocks_throttle_reason_" name
#define REASON_TIMES "clocks_event_reasons_counters/"
#define UNCORRECTED                                                                                          \
    "sram_uncorrectable sram_uncorrectable_parity sram_uncorrectable_secded sram_uncorrectable_sec-ded "     \
    "dram_uncorrectable"

// clang-format off
static const Reading readings[] = {
    { "utilization/", "gpu_util gpu", GPU_UTILISATION, AS_NUMBER, 0.01 },
    { "utilization/", "memory_util memory", GPU_MEMORY_UTILISATION, AS_NUMBER, 0.01 },
    { "fb_memory_usage/", "total", GPU_MEMORY_TOTAL, AS_NUMBER, 0x1p20 },
    { "fb_memory_usage/", "used", GPU_MEMORY_USED, AS_NUMBER, 0x1p20 },
    { "", "compute_mode", GPU_COMPUTE_MODE, AS_WORD },
    { "mig_mode/", "current_mig current", GPU_MIG, AS_NUMBER, 1 },
    { "inforom_version/", "img_version image_version oem_object ecc_object", GPU_INFOROM_CORRUPT, AS_INFOROM },
    { "*", "gpu_recovery_action", GPU_RECOVERY, AS_WORD },
    { "gpu_reset_status/", "reset_required", GPU_RECOVERY, AS_ACTION, RECOVERY_RESET },
    { "gpu_reset_status/", "drain_and_reset_recommended", GPU_RECOVERY, AS_ACTION, RECOVERY_DRAIN_AND_RESET },

    { "temperature/", "gpu_temp gpu_current_temp", GPU_TEMPERATURE, AS_NUMBER, 1 },
    { "temperature/", "gpu_temp_max_gpu_threshold gpu_max_operating_temp", GPU_TEMPERATURE_LIMIT, AS_NUMBER, 1 },
    { "temperature/", "gpu_temp_slow_threshold gpu_slowdown_temp", GPU_TEMPERATURE_SLOWDOWN, AS_NUMBER, 1 },
    { "temperature/", "gpu_temp_tlimit gpu_t.limit_temp gpu_current_t.limit_temp", GPU_TEMPERATURE_MARGIN, AS_NUMBER, 1 },
    { "temperature/", "memory_temp memory_current_temp", GPU_MEMORY_TEMPERATURE, AS_NUMBER, 1 },
    { "temperature/", "gpu_temp_max_mem_threshold memory_max_operating_temp", GPU_MEMORY_TEMPERATURE_LIMIT, AS_NUMBER, 1 },
    { "", "persistence_mode", GPU_PERSISTENCE, AS_NUMBER, 1 },
    { "", "fan_speed", GPU_FAN, AS_NUMBER, 0.01 },
    { "", "performance_state", GPU_PERFORMANCE_STATE, AS_NUMBER, 1 },
    { "clocks/", "graphics_clock graphics", GPU_CLOCK, AS_NUMBER, 1 },
    { "clocks/", "mem_clock memory", GPU_MEMORY_CLOCK, AS_NUMBER, 1 },
    { "applications_clocks/", "graphics_clock graphics", GPU_APPLICATION_CLOCK, AS_NUMBER, 1 },
    { "applications_clocks/", "mem_clock memory", GPU_APPLICATION_MEMORY_CLOCK, AS_NUMBER, 1 },
    { "default_applications_clocks/", "graphics_clock graphics", GPU_APPLICATION_CLOCK_DEFAULT, AS_NUMBER, 1 },
    { "default_applications_clocks/", "mem_clock memory", GPU_APPLICATION_MEMORY_CLOCK_DEFAULT, AS_NUMBER, 1 },
    { "gpu_power_readings/", "power_draw average_power_draw instant_power_draw instantaneous_power_draw", GPU_POWER, AS_NUMBER, 1 },
    { "gpu_power_readings/", "current_power_limit", GPU_POWER_LIMIT_ENFORCED, AS_NUMBER, 1 },
    { "gpu_power_readings/", "default_power_limit", GPU_POWER_LIMIT_DEFAULT, AS_NUMBER, 1 },
    { "power_readings/", "power_draw", GPU_POWER, AS_NUMBER, 1 },
    { "power_readings/", "enforced_power_limit", GPU_POWER_LIMIT_ENFORCED, AS_NUMBER, 1 },
    { "power_readings/", "default_power_limit", GPU_POWER_LIMIT_DEFAULT, AS_NUMBER, 1 },
    { REASONS, REASON("hw_slowdown"), GPU_CLOCK_REASONS, AS_REASON, REASON_HARDWARE_SLOWDOWN },
    { REASONS, REASON("hw_thermal_slowdown"), GPU_CLOCK_REASONS, AS_REASON, REASON_HARDWARE_THERMAL },
    { REASONS, REASON("hw_power_brake_slowdown"), GPU_CLOCK_REASONS, AS_REASON, REASON_POWER_BRAKE },
    { REASONS, REASON("sw_thermal_slowdown"), GPU_CLOCK_REASONS, AS_REASON, REASON_SOFTWARE_THERMAL },
    { REASON_TIMES, "clocks_event_reasons_counters_hw_therm_slowdown hw_thermal_slowdown", GPU_THERMAL_SLOWDOWN_TIME, AS_NUMBER, 1e-6 },
    { REASON_TIMES, "clocks_event_reasons_counters_hw_power_brake hw_power_braking", GPU_POWER_BRAKE_TIME, AS_NUMBER, 1e-6 },

    { "ecc_mode/", "current_ecc current", GPU_ECC, AS_NUMBER, 1 },
    { "ecc_errors/volatile/", "sram_correctable dram_correctable", GPU_ECC_CORRECTED, AS_SUM },
    { "ecc_errors/volatile/single_bit/", "total", GPU_ECC_CORRECTED, AS_SUM },
    { "ecc_errors/volatile/", UNCORRECTED, GPU_ECC_UNCORRECTED, AS_SUM },
    { "ecc_errors/volatile/double_bit/", "total", GPU_ECC_UNCORRECTED, AS_SUM },
    { "ecc_errors/aggregate/", UNCORRECTED, GPU_ECC_UNCORRECTED_LIFETIME, AS_SUM },
    { "ecc_errors/aggregate/double_bit/", "total", GPU_ECC_UNCORRECTED_LIFETIME, AS_SUM },
    { "*", "sram_threshold_exceeded", GPU_SRAM_THRESHOLD_EXCEEDED, AS_NUMBER, 1 },
    { "*", "channel_repair_pending", GPU_CHANNEL_REPAIR_PENDING, AS_NUMBER, 1 },
    { "*", "tpc_repair_pending", GPU_TPC_REPAIR_PENDING, AS_NUMBER, 1 },
    { "*", "unrepairable_memory", GPU_MEMORY_UNREPAIRABLE, AS_NUMBER, 1 },
    { "remapped_rows/", "remapped_row_pending pending", GPU_REMAP_PENDING, AS_NUMBER, 1 },
    { "remapped_rows/", "remapped_row_failure remapping_failure_occurred", GPU_REMAP_FAILED, AS_NUMBER, 1 },
    { "", "remapped_rows", GPU_REMAP_FAILED, AS_NUMBER, 1 }, /* an error may stand for the whole section */
    { "remapped_rows/", "remapped_row_corr correctable_error", GPU_REMAPPED_CORRECTED, AS_NUMBER, 1 },
    { "remapped_rows/", "remapped_row_unc uncorrectable_error", GPU_REMAPPED_UNCORRECTED, AS_NUMBER, 1 },
    { "remapped_rows/*/", "row_remapper_histogram_none none", GPU_BANKS_WITHOUT_SPARES, AS_NUMBER, 1 },
    { "retired_pages/", "pending pending_retirement pending_blacklist pending_page_blacklist", GPU_RETIREMENT_PENDING, AS_SUM },
    { "retired_pages/*", "retired_count single_bit_ecc double_bit_ecc", GPU_RETIRED_PAGES, AS_SUM },

    { "pci/*/link_width*/", "current_link_width current", GPU_PCIE_WIDTH, AS_NUMBER, 1 },
    { "pci/*/link_width*/", "max_link_width max", GPU_PCIE_WIDTH_MAX, AS_NUMBER, 1 },
    { "pci/", "replay_counter replays_since_reset", GPU_PCIE_REPLAYS, AS_NUMBER, 1 },

    { "fabric/", "state", GPU_FABRIC, AS_WORD },
    { "fabric/", "status", GPU_FABRIC, AS_FABRIC_STATUS },
    { "fabric/health/", "summary", GPU_FABRIC_HEALTH, AS_WORD },
    { "fabric/health/", "bandwidth", GPU_FABRIC_DEGRADED, AS_WORD },
    { "fabric/health/", "route_recovery_in_progress", GPU_FABRIC_ROUTE_RECOVERY, AS_NUMBER, 1 },
    { "fabric/health/", "route_unhealthy", GPU_FABRIC_ROUTE_UNHEALTHY, AS_NUMBER, 1 },
    { "fabric/health/", "access_timeout_recovery", GPU_FABRIC_TIMEOUT_RECOVERY, AS_NUMBER, 1 },
    { "fabric/health/", "incorrect_configuration", GPU_FABRIC_MISCONFIGURED, AS_WORD },
};

/* The first row that matches counts. A row without a word matches any other word, so that a new kind of fault
 * does not pass. */
static const struct {
    GpuValue value;
    const char *word;
    double number;
} words[] = {
    { GPU_COMPUTE_MODE, "Prohibited", COMPUTE_PROHIBITED }, { GPU_COMPUTE_MODE, "Default", COMPUTE_SHARED },
    { GPU_COMPUTE_MODE, NULL, COMPUTE_EXCLUSIVE },
    { GPU_RECOVERY, "None", RECOVERY_NONE }, { GPU_RECOVERY, "Reset", RECOVERY_RESET },
    { GPU_RECOVERY, "GPU Reset", RECOVERY_RESET }, { GPU_RECOVERY, "Reboot", RECOVERY_REBOOT },
    { GPU_RECOVERY, "Node Reboot", RECOVERY_REBOOT }, { GPU_RECOVERY, "Drain P2P", RECOVERY_DRAIN_PEERS },
    { GPU_RECOVERY, "Drain and Reset", RECOVERY_DRAIN_AND_RESET }, { GPU_RECOVERY, NULL, RECOVERY_OTHER },
    { GPU_FABRIC, "Not Started", FABRIC_NOT_STARTED }, { GPU_FABRIC, "In Progress", FABRIC_IN_PROGRESS },
    { GPU_FABRIC, "Completed", FABRIC_READY }, { GPU_FABRIC, NULL, FABRIC_FAILED },
    { GPU_FABRIC_HEALTH, "Healthy", FABRIC_HEALTHY }, { GPU_FABRIC_HEALTH, "Limited Capacity", FABRIC_LIMITED },
    { GPU_FABRIC_HEALTH, NULL, FABRIC_UNHEALTHY },
    { GPU_FABRIC_DEGRADED, "Full", 0 }, { GPU_FABRIC_DEGRADED, "False", 0 }, { GPU_FABRIC_DEGRADED, NULL, 1 },
    { GPU_FABRIC_MISCONFIGURED, "None", 0 }, { GPU_FABRIC_MISCONFIGURED, "False", 0 }, { GPU_FABRIC_MISCONFIGURED, NULL, 1 },
};
// clang-format on

/* From a field's name to a list of the readings that have it. It is made once, and never changed or freed. */
static GHashTable *readings_by_name(void)
{
    static GHashTable *index;
    if (g_once_init_enter(&index)) {
        GHashTable *made = g_hash_table_new(g_str_hash, g_str_equal);
        for (const Reading *reading = readings; reading < readings + G_N_ELEMENTS(readings); reading++) {
            g_auto(GStrv) names = g_strsplit(reading->names, " ", -1);
            for (char **name = names; *name; name++)
                g_hash_table_insert(made, (void *)g_intern_string(*name),
                                    g_slist_prepend(g_hash_table_lookup(made, *name), (void *)reading));
        }
        g_once_init_leave(&index, made);
    }
    return index;
}

static bool is_one_of(const char *text, const char *const *choices)
{
    for (; *choices; choices++)
        if ((*text | ' ') == (**choices | ' ') && g_ascii_strcasecmp(text, *choices) == 0)
            return true;
    return false;
}

/* Whether TEXT says that the GPU, the driver or this user has no such reading. */
static bool is_absent(const char *text)
{
    return !*text ||
           is_one_of(text, WORDS("N/A", "Not Supported", "Insufficient Permissions", "Function Not Found",
                                 "Requested functionality has been deprecated"));
}

/* NVML's texts for the statuses that nvml_note_fault also treats as errors. */
static bool is_error(const char *text)
{
    return is_one_of(
        text, WORDS("Unknown Error", "ERR!", "Timeout", "Interrupt request issue", "Corrupted infoROM"));
}

static const char *fault_in(const char *text)
{
    return is_one_of(text, WORDS("GPU is lost"))                                  ? GPU_IS_LOST
           : is_one_of(text, WORDS("GPU requires reset", "GPU requires restart")) ? GPU_NEEDS_RESET
           : is_one_of(text, WORDS("Insufficient External Power"))                ? GPU_LACKS_POWER
                                                                                  : NULL;
}

/* A number before its unit, a performance state or a flag. Otherwise NaN. */
static double number(const char *text)
{
    text += *text == 'P';
    if (g_ascii_isdigit(text[*text == '-'])) {
        double value = g_ascii_strtod(text, NULL);
        return fabs(value) < 1e15 ? value : NAN;
    }
    if (is_one_of(text, WORDS("Enabled", "Yes", "Active", "True")))
        return 1;
    return is_one_of(text, WORDS("Disabled", "No", "Not Active", "False")) ? 0 : NAN;
}

static double word_number(GpuValue value, const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i].value == value && (!words[i].word || g_ascii_strcasecmp(text, words[i].word) == 0))
            return words[i].number;
    return NAN;
}

static void store(Gpu *gpu, const Reading *reading, const char *text)
{
    double *value = &gpu->values[reading->value], read = number(text);
    if (reading->form == AS_FABRIC_STATUS) {
        if (*value == FABRIC_READY && !is_one_of(text, WORDS("Success", "NVML_SUCCESS")))
            *value = FABRIC_FAILED;
    } else if (reading->form == AS_INFOROM) {
        *value = fmax(*value, is_error(text));
    } else if (is_error(text)) {
        gpu->erred[reading->value] = true;
    } else if (reading->form == AS_WORD) {
        *value = fmax(*value, word_number(reading->value, text));
    } else if (isnan(read)) {
        return;
    } else if (reading->form == AS_NUMBER) {
        *value = read * reading->scale;
    } else if (reading->form == AS_SUM) {
        *value = fmax(*value, 0) + read;
    } else if (reading->form == AS_ACTION) {
        *value = fmax(*value, read ? reading->scale : RECOVERY_NONE);
    } else {
        *value = (int)fmax(*value, 0) | (read ? (int)reading->scale : 0);
    }
}

static const Reading *reading_at(const char *path)
{
    char section[128];
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const GSList *candidates = g_hash_table_lookup(readings_by_name(), name);
    if (!candidates || (size_t)(name - path) >= sizeof section)
        return NULL;
    *(char *)mempcpy(section, path, (size_t)(name - path)) = '\0';
    for (; candidates; candidates = candidates->next)
        if (fnmatch(((const Reading *)candidates->data)->section, section, 0) == 0)
            return candidates->data;
    return NULL;
}

static void read_process(GpuDriver *driver, Gpu *gpu, const char *path, const char *text)
{
    GArray *all = gpu_driver_processes(driver, gpu);
    if (g_str_has_suffix(path, "/pid") || g_str_has_suffix(path, "/process_id"))
        g_array_append_val(all, ((GpuProcess){ (long)fmax(0, number(text)), NAN }));
    GpuProcess *last = all->len ? &g_array_index(all, GpuProcess, all->len - 1) : NULL;
    if (last && g_str_has_suffix(path, "name"))
        g_strlcpy(last->name, text, sizeof last->name);
    else if (last && g_str_has_suffix(path, "memory"))
        last->memory = number(text) * 0x1p20;
}

static const char **identity_at(Gpu *gpu, const char *path)
{
    return is_one_of(path, WORDS("product_name"))              ? &gpu->name
           : is_one_of(path, WORDS("serial", "serial_number")) ? &gpu->serial
           : is_one_of(path, WORDS("uuid", "gpu_uuid"))        ? &gpu->uuid
           : is_one_of(path, WORDS("vbios_version"))           ? &gpu->vbios
                                                               : NULL;
}

void smi_read_gpu_field(GpuDriver *driver, Gpu *gpu, const char *path, const char *text)
{
    char bare[64]; /* some drivers put what is no reading in brackets */
    if (*text == '[' && g_str_has_suffix(text, "]") && g_strlcpy(bare, text + 1, sizeof bare) < sizeof bare) {
        bare[strlen(bare) - 1] = '\0';
        text = bare;
    }
    if (*path == 'p' && g_str_has_prefix(path, "processes") && !is_error(text) && !fault_in(text)) {
        if (!*text || !is_absent(text))
            read_process(driver, gpu, path, text);
        return;
    }
    if (is_absent(text))
        return;
    const char *fault = fault_in(text);
    const Reading *reading = reading_at(path);
    if (fault)
        gpu->fault = gpu->fault ?: fault;
    else if (reading)
        store(gpu, reading, text);
    else if (is_error(text))
        gpu->erred_field = gpu->erred_field ?: pool_text(driver->pool, path);
    else if (identity_at(gpu, path))
        *identity_at(gpu, path) = pool_text(driver->pool, text);
}

/* Driver 610 appends a deprecation note to the versions under the old keys. */
static const char *version_in(Pool *pool, const char *text)
{
    return pool_keep(pool, g_strndup(text, strcspn(text, " \t[")), g_free);
}

void smi_read_driver_field(GpuDriver *driver, const char *path, const char *text)
{
    if (!g_ascii_isdigit(*text))
        return;
    if (is_one_of(path, WORDS("driver_version", "kmd_version")))
        driver->version = version_in(driver->pool, text);
    else if (is_one_of(path, WORDS("cuda_version", "cuda_umd_version")))
        driver->cuda = version_in(driver->pool, text);
    else if (text_is(path, "attached_gpus") && number(text) <= SMI_MOST_GPUS)
        driver->attached = MAX(driver->attached, (int)number(text));
}
