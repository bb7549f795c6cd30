#include "gpu/nvidia/smi.h"

#include "base/data/xml.h"
#include "base/text.h"

#include <math.h>

enum { MOST_GPUS = 1024, MOST_DEPTH = 32 };

/* Both forms are flattened to paths below a GPU, in lower case with "_" for a space. */
typedef struct {
    GpuDriver *driver;
    Gpu *gpu;
    GString *path;
    size_t starts[MOST_DEPTH]; /* the length of the path before each open level */
    int depth;
    bool refused;
} SmiReader;

typedef enum { AS_NUMBER, AS_SUM, AS_REASON, AS_MODE, AS_FABRIC } ValueForm;

/* The first pattern that matches counts. Where there are two, XML's comes first. */
static const struct {
    const char *patterns[3];
    GpuValue value;
    ValueForm form;
    double scale;
} readings[] = {
    { { "utilization/gpu_util", "utilization/gpu" }, GPU_UTILISATION, AS_NUMBER, 0.01 },
    { { "fb_memory_usage/total" }, GPU_MEMORY_TOTAL, AS_NUMBER, 0x1p20 },
    { { "fb_memory_usage/used" }, GPU_MEMORY_USED, AS_NUMBER, 0x1p20 },
    { { "temperature/gpu_temp", "temperature/gpu_current_temp" }, GPU_TEMPERATURE, AS_NUMBER, 1 },
    { { "applications_clocks/graphics*" }, GPU_APPLICATION_CLOCK, AS_NUMBER, 1 },
    { { "default_applications_clocks/graphics*" }, GPU_APPLICATION_CLOCK_DEFAULT, AS_NUMBER, 1 },
    { { "gpu_power_readings/current_power_limit", "power_readings/enforced_power_limit" },
      GPU_POWER_LIMIT_ENFORCED,
      AS_NUMBER,
      1 },
    { { "gpu_power_readings/default_power_limit", "power_readings/default_power_limit" },
      GPU_POWER_LIMIT_DEFAULT,
      AS_NUMBER,
      1 },
    { { "clocks_*_reasons/*hw_slowdown" }, GPU_CLOCK_REASONS, AS_REASON, REASON_HARDWARE_SLOWDOWN },
    { { "clocks_*_reasons/*hw_thermal_slowdown" }, GPU_CLOCK_REASONS, AS_REASON, REASON_HARDWARE_THERMAL },
    { { "clocks_*_reasons/*hw_power_brake_slowdown" }, GPU_CLOCK_REASONS, AS_REASON, REASON_POWER_BRAKE },
    { { "clocks_*_reasons/*sw_thermal_slowdown" }, GPU_CLOCK_REASONS, AS_REASON, REASON_SOFTWARE_THERMAL },
    { { "compute_mode" }, GPU_COMPUTE_MODE, AS_MODE },
    { { "mig_mode/current*" }, GPU_MIG, AS_NUMBER, 1 },
    { { "ecc_mode/current*" }, GPU_ECC, AS_NUMBER, 1 },
    { { "ecc_errors/volatile/?ram_uncorrectable*", "ecc_errors/volatile/double_bit/total" },
      GPU_ECC_UNCORRECTED,
      AS_SUM },
    { { "ecc_errors/aggregate/?ram_uncorrectable*", "ecc_errors/aggregate/double_bit/total" },
      GPU_ECC_UNCORRECTED_LIFETIME,
      AS_SUM },
    { { "remapped_rows/*pending" }, GPU_REMAP_PENDING, AS_NUMBER, 1 },
    { { "remapped_rows/*failure*" }, GPU_REMAP_FAILED, AS_NUMBER, 1 },
    { { "retired_pages/pending*" }, GPU_RETIREMENT_PENDING, AS_SUM },
    { { "pci/*/current_link_width", "pci/*/link_width/current" }, GPU_PCIE_WIDTH, AS_NUMBER, 1 },
    { { "pci/*/max_link_width", "pci/*/link_width/max" }, GPU_PCIE_WIDTH_MAX, AS_NUMBER, 1 },
    { { "fabric/state", "fabric/status" }, GPU_FABRIC, AS_FABRIC },
};

/* What nvidia-smi prints in place of a report. */
static const struct {
    const char *start, *hint;
} failures[] = {
    { "NVIDIA-SMI has failed", "load the kernel module with 'modprobe nvidia'; if that fails, see dmesg" },
    { "NVIDIA-SMI couldn't find libnvidia-ml",
      "install the driver's libraries, or put them on LD_LIBRARY_PATH" },
    { "Failed to initialize NVML: Driver/library",
      "the driver was upgraded while its old kernel module stayed loaded: reboot" },
    { "Failed to initialize NVML", "see dmesg; in a container that had its GPUs before, restart it" },
    { "Unable to determine the device handle",
      "a GPU has fallen off the bus: reboot, and replace it if that recurs" },
    { "No devices were found", "look for NVRM lines in dmesg" },
};

static const char *failure_hint(const char *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++)
        if (g_str_has_prefix(line, failures[i].start))
            return failures[i].hint;
    return NULL;
}

static bool is_title(const char *line)
{
    return *line == '=' && g_str_has_prefix(line + strspn(line, "="), "NVSMI LOG");
}

bool smi_starts(const char *line)
{
    return g_str_has_prefix(line, "<?xml") || g_str_has_prefix(line, "<nvidia_smi_log") || is_title(line) ||
           failure_hint(line);
}

static bool is_one_of(const char *text, const char *first, const char *second, const char *third)
{
    return !g_ascii_strcasecmp(text, first) || !g_ascii_strcasecmp(text, second) ||
           !g_ascii_strcasecmp(text, third);
}

/* A number before its unit, or a flag. NaN for N/A, an error, or the sentence about deprecation. */
static double number(const char *text)
{
    if (is_one_of(text, "Enabled", "Yes", "Active"))
        return 1;
    if (is_one_of(text, "Disabled", "No", "Not Active"))
        return 0;
    double value = g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : NAN;
    return value < 1e15 ? value : NAN;
}

static double fabric_after(double state, const char *text)
{
    if (text_is(text, "Not Started"))
        return FABRIC_NOT_STARTED;
    if (text_is(text, "In Progress"))
        return FABRIC_IN_PROGRESS;
    if (text_is(text, "Completed"))
        return FABRIC_READY;
    return state == FABRIC_READY && !is_one_of(text, "Success", "NVML_SUCCESS", "N/A") ? FABRIC_FAILED
                                                                                       : state;
}

static void store(double *value, ValueForm form, double scale, const char *text)
{
    double read = number(text);
    if (form == AS_FABRIC)
        *value = fabric_after(*value, text);
    else if (form == AS_MODE)
        *value = text_is(text, "Prohibited") ? COMPUTE_PROHIBITED : COMPUTE_SHARED;
    else if (isnan(read))
        return;
    else if (form == AS_NUMBER)
        *value = read * scale;
    else if (form == AS_SUM)
        *value = fmax(*value, 0) + read;
    else
        *value = (int)fmax(*value, 0) | (read ? (int)scale : 0);
}

static void read_process(SmiReader *reader, const char *path, const char *text)
{
    GArray *all = gpu_driver_processes(reader->driver, reader->gpu);
    if (g_str_has_suffix(path, "/pid") || g_str_has_suffix(path, "/process_id"))
        g_array_append_val(all, ((GpuProcess){ (long)fmax(0, number(text)), NAN }));
    GpuProcess *last = all->len ? &g_array_index(all, GpuProcess, all->len - 1) : NULL;
    if (last && g_str_has_suffix(path, "name"))
        g_strlcpy(last->name, text, sizeof last->name);
    else if (last && g_str_has_suffix(path, "memory"))
        last->memory = number(text) * 0x1p20;
}

static bool asks_for_reset(const char *path, const char *text)
{
    if (text_is(path, "gpu_recovery_action"))
        return strstr(text, "Reset") || strstr(text, "Reboot") || strstr(text, "Drain");
    return strstr(text, "GPU requires reset") ||
           (g_str_has_prefix(path, "gpu_reset_status/") && number(text) == 1);
}

static void read_value(SmiReader *reader, const char *text)
{
    const char *path = reader->path->str;
    Pool *pool = reader->driver->pool;
    GpuDriver *nvidia = reader->driver;
    Gpu *gpu = reader->gpu;
    if (!gpu) {
        if (text_is(path, "driver_version") && g_ascii_isdigit(*text))
            nvidia->version = pool_text(pool, text);
        else if (text_is(path, "cuda_version") && g_ascii_isdigit(*text))
            nvidia->cuda = pool_text(pool, text);
        else if (text_is(path, "attached_gpus") && number(text) <= MOST_GPUS)
            nvidia->attached = MAX(nvidia->attached, (int)number(text));
    } else if (g_str_has_prefix(path, "processes")) {
        if (number(text) >= 0 || !strstr(text, "N/A"))
            read_process(reader, path, text);
    } else if (strstr(text, "GPU is lost")) {
        gpu->fault = "has fallen off the bus";
    } else if (asks_for_reset(path, text)) {
        gpu->fault = "needs a reset";
    } else if (text_is(path, "product_name")) {
        gpu->name = *text && !is_one_of(text, "N/A", "Unknown Error", "") ? pool_text(pool, text) : NULL;
    } else if (text_is(path, "serial") || text_is(path, "serial_number")) {
        gpu->serial = g_ascii_isdigit(*text) ? pool_text(pool, text) : NULL;
    } else if (text_is(path, "uuid") || text_is(path, "gpu_uuid")) {
        gpu->uuid = g_str_has_prefix(text, "GPU-") ? pool_text(pool, text) : NULL;
    } else if (text_is(path, "vbios_version")) {
        gpu->vbios = g_ascii_isdigit(*text) ? pool_text(pool, text) : NULL;
    } else {
        for (size_t i = 0; i < G_N_ELEMENTS(readings); i++)
            for (const char *const *pattern = readings[i].patterns; *pattern; pattern++)
                if (**pattern == *path && g_pattern_match_simple(*pattern, path))
                    store(&gpu->values[readings[i].value], readings[i].form, readings[i].scale, text);
    }
}

static void start_gpu(SmiReader *reader, const char *bus_id)
{
    reader->refused |= reader->driver->gpus->len >= MOST_GPUS;
    if (reader->refused)
        return;
    reader->gpu = gpu_driver_add(reader->driver);
    reader->gpu->bus_id = bus_id ? pool_text(reader->driver->pool, bus_id) : NULL;
}

/* Opens a level. A NULL name adds nothing to the path. */
static void enter(SmiReader *reader, const char *name)
{
    reader->refused |= reader->depth == MOST_DEPTH;
    if (reader->refused)
        return;
    reader->starts[reader->depth++] = reader->path->len;
    if (name && reader->path->len)
        g_string_append_c(reader->path, '/');
    for (; name && *name; name++)
        g_string_append_c(reader->path, *name == ' ' ? '_' : g_ascii_tolower(*name));
}

static void leave(SmiReader *reader)
{
    g_string_truncate(reader->path, reader->starts[--reader->depth]);
}

static void element_starts(XmlWalk *walk, const char *name, const char *id)
{
    SmiReader *reader = walk->data;
    bool gpu = walk->depth == 2 && text_is(name, "gpu");
    if (gpu)
        start_gpu(reader, id);
    enter(reader, gpu || walk->depth == 1 ? NULL : name);
}

static void element_ends(XmlWalk *walk, const char *name G_GNUC_UNUSED, const char *text)
{
    SmiReader *reader = walk->data;
    if (reader->refused)
        return;
    read_value(reader, text);
    leave(reader);
    if (walk->depth == 2)
        reader->gpu = NULL;
}

static const char *next_line(const char *text)
{
    text = strchrnul(text, '\n');
    return *text ? text + 1 : text;
}

/* Each of these reads one report, and returns what follows it. */
static const char *read_xml(SmiReader *reader, const char *name, const char *text, const char *end, long line,
                            Error **err)
{
    XmlWalk walk = { element_starts, element_ends, reader, line };
    if (!xml_walk(&walk, text, (size_t)(end - text), err)) {
        error_prefix(err, "%s:%ld: not valid XML", name, walk.line);
        return NULL;
    }
    for (; line <= walk.line; line++)
        text = next_line(text);
    return text;
}

static const char *read_text(SmiReader *reader, const char *text)
{
    size_t indents[MOST_DEPTH];
    for (const char *start = text; *text && !reader->refused; text = next_line(text)) {
        g_autofree char *line = g_strndup(text, strcspn(text, "\n"));
        size_t indent = strspn(line, " \t");
        char *key = g_strchomp(line + indent), *colon = strstr(key, " :");
        if (is_title(key) && text != start && reader->driver->attached > 0)
            break;
        if (failure_hint(key)) {
            Error *failure = NULL;
            error_set(&failure, "%s", key);
            error_hint(&failure, "%s", failure_hint(key));
            gpu_driver_break(reader->driver, failure);
        }
        if (!*key)
            continue;
        while (reader->depth > 0 && indents[reader->depth - 1] >= indent)
            leave(reader);
        bool gpu = reader->depth == 0 && !colon && g_str_has_prefix(key, "GPU ") && strchr(key, ':');
        if (gpu)
            start_gpu(reader, key + strlen("GPU "));
        if (colon)
            *colon = '\0';
        enter(reader, gpu ? NULL : g_strchomp(key));
        indents[MAX(0, reader->depth - 1)] = indent;
        if (colon)
            read_value(reader, g_strchug(colon + 2));
    }
    return text;
}

static bool check_report(const SmiReader *reader, const char *name, Error **err)
{
    const GpuDriver *nvidia = reader->driver;
    if (reader->refused)
        return error_set(err, "%s: past the limits of %d GPUs and %d levels", name, MOST_GPUS, MOST_DEPTH);
    if (nvidia->gpus->len == 0 && !nvidia->broken)
        return error_set(err, "%s: it describes no GPU", name);
    /* A lost level would hide a fault from every rule. */
    EACH(const Gpu, gpu, nvidia->gpus)
        for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++)
            if (gpu->fault || nvidia->broken || !isnan(gpu->values[value]))
                return true;
    return nvidia->broken ||
           error_set(err, "%s: it has no readings, or its lines have lost their indentation", name);
}

bool smi_parse(Pool *pool, const char *name, const char *text, long line, GPtrArray *reports, Error **err)
{
    const char *end = strchr(text, '\0');
    for (int count = 0; *text;) {
        const char *start = text + strspn(text, " \t"), *rest = next_line(text);
        if (smi_starts(start)) {
            g_autoptr(GString) path = g_string_new(NULL);
            SmiReader reader = { gpu_driver_new(pool, gpu_vendor_named("nvidia")), .path = path };
            rest = *start == '<' ? read_xml(&reader, name, start, end, line, err) : read_text(&reader, text);
            if (!rest || !check_report(&reader, name, err))
                return error_hint(err, "save all that 'nvidia-smi -q -x' or 'nvidia-smi -q' prints");
            SmiReport *report = pool_alloc(pool, sizeof *report);
            *report =
                (SmiReport){ ++count > 1 ? pool_printf(pool, "%s:%ld", name, line) : pool_text(pool, name),
                             reader.driver };
            g_ptr_array_add(reports, report);
        }
        for (; text < rest; text++)
            line += *text == '\n';
    }
    return true;
}
