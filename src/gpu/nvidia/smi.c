#include "gpu/nvidia/smi.h"

#include "base/data/xml.h"
#include "base/text.h"
#include "gpu/nvidia/smi-fields.h"

#include <math.h>

enum { MOST_DEPTH = 32, LONGEST_PATH = 512, LONGEST_VALUE = 256 };

#define INFOROM_WARNING "WARNING: infoROM is corrupted at gpu "

/* Both forms are flattened to the paths of smi-fields.h. */
typedef struct {
    GpuDriver *driver;
    Gpu *gpu;
    char path[LONGEST_PATH]; /* truncated if it is too long, which no known field's path is */
    size_t length;
    size_t starts[MOST_DEPTH]; /* the length of the path before each open level */
    int depth;
    bool refused;
    bool of_units; /* it is from `nvidia-smi -q -u`, which is about enclosures */
} SmiReader;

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
        if (*line == *failures[i].start && g_str_has_prefix(line, failures[i].start))
            return failures[i].hint;
    return NULL;
}

static bool is_title(const char *line)
{
    return *line == '=' && g_str_has_prefix(line + strspn(line, "="), "NVSMI LOG");
}

static bool is_xml(const char *line)
{
    return g_str_has_prefix(line, "<?xml") || g_str_has_prefix(line, "<nvidia_smi_log");
}

bool smi_starts(const char *line)
{
    return is_xml(line) || is_title(line) || failure_hint(line) || g_str_has_prefix(line, INFOROM_WARNING);
}

static void read_value(SmiReader *reader, const char *text)
{
    if (reader->gpu) {
        smi_read_gpu_field(reader->driver, reader->gpu, reader->path, text);
    } else {
        smi_read_driver_field(reader->driver, reader->path, text);
        reader->of_units |= text_is(reader->path, "attached_units");
    }
}

static void start_gpu(SmiReader *reader, const char *bus_id)
{
    reader->refused |= reader->driver->gpus->len >= SMI_MOST_GPUS;
    if (reader->refused)
        return;
    reader->gpu = gpu_driver_add(reader->driver);
    reader->gpu->bus_id = bus_id ? pool_text(reader->driver->pool, bus_id) : NULL;
}

/* Opens a level, whose name is the LENGTH bytes at NAME. An empty name adds nothing to the path. */
static void enter(SmiReader *reader, const char *name, size_t length)
{
    reader->refused |= reader->depth == MOST_DEPTH;
    if (reader->refused)
        return;
    reader->starts[reader->depth++] = reader->length;
    char *out = reader->path + reader->length, *last = reader->path + LONGEST_PATH - 1;
    if (length && reader->length && out < last)
        *out++ = '/';
    for (const char *c = name; c < name + length && out < last; c++)
        *out++ = (char)(*c == ' ' ? '_' : *c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    *out = '\0';
    reader->length = (size_t)(out - reader->path);
}

static void leave(SmiReader *reader)
{
    reader->length = reader->starts[--reader->depth];
    reader->path[reader->length] = '\0';
}

static void element_starts(XmlWalk *walk, const char *name, const char *id)
{
    SmiReader *reader = walk->data;
    bool gpu = walk->depth == 2 && text_is(name, "gpu");
    if (gpu)
        start_gpu(reader, id);
    enter(reader, name, gpu || walk->depth == 1 ? 0 : strlen(name));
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

/* Copies what is between START and END, without blanks around it and cut to fit. */
static const char *trimmed(char copy[LONGEST_VALUE], const char *start, const char *end)
{
    while (start < end && g_ascii_isspace(*start))
        start++;
    while (end > start && g_ascii_isspace(end[-1]))
        end--;
    *(char *)mempcpy(copy, start, MIN((size_t)(end - start), LONGEST_VALUE - 1)) = '\0';
    return copy;
}

static bool is_address(const char *text)
{
    return strchr(text, ':') && !text[strspn(text, "0123456789abcdefABCDEF:.")];
}

/* The warning gives the PCI domain in four digits, and a report in eight. */
static Gpu *gpu_of_warning(const GpuDriver *driver, const char *line)
{
    const char *address = line + strlen(INFOROM_WARNING);
    size_t length = strcspn(address, " \r\n");
    EACH(Gpu, gpu, driver->gpus)
        if (gpu->bus_id && strlen(gpu->bus_id) >= length &&
            g_ascii_strncasecmp(strchr(gpu->bus_id, '\0') - length, address, length) == 0)
            return gpu;
    return NULL;
}

/* Reads a line that is in no section, if it is a failure, a warning or the heading of a GPU. */
static bool read_outer_line(SmiReader *reader, const char *line)
{
    reader->gpu = NULL;
    if (failure_hint(line)) {
        Error *failure = NULL;
        error_set(&failure, "%s", line);
        error_hint(&failure, "%s", failure_hint(line));
        gpu_driver_break(reader->driver, failure);
    } else if (g_str_has_prefix(line, INFOROM_WARNING)) {
        if (!(reader->gpu = gpu_of_warning(reader->driver, line)))
            start_gpu(reader, line + strlen(INFOROM_WARNING));
        if (reader->gpu)
            reader->gpu->values[GPU_INFOROM_CORRUPT] = 1;
    } else if (g_str_has_prefix(line, "GPU ") && is_address(line + strlen("GPU "))) {
        start_gpu(reader, line + strlen("GPU "));
    }
    return reader->gpu;
}

/* The colon of "KEY   : VALUE" in the line from KEY to END, or NULL. */
static const char *find_colon(const char *key, const char *end)
{
    for (const char *colon = key; (colon = memchr(colon, ':', (size_t)(end - colon))); colon++)
        if (colon > key && colon[-1] == ' ')
            return colon;
    return NULL;
}

/* Thousands of nodes' reports pass through here, so it allocates nothing for a line. */
static const char *read_text(SmiReader *reader, const char *text)
{
    size_t indents[MOST_DEPTH];
    char copy[LONGEST_VALUE];
    for (const char *start = text, *end; *text && !reader->refused; text = end + (*end == '\n')) {
        size_t indent = strspn(text, " \t");
        const char *key = text + indent;
        end = strchrnul(key, '\n');
        const char *colon = find_colon(key, end), *key_end = colon ?: end;
        if (text != start &&
            (is_title(key) ? reader->driver->attached > 0 || reader->of_units : *key == '<' && is_xml(key)))
            break;
        while (key_end > key && g_ascii_isspace(key_end[-1]))
            key_end--;
        if (key_end == key)
            continue;
        while (reader->depth > 0 && indents[reader->depth - 1] >= indent)
            leave(reader);
        bool outer = reader->depth == 0 || (!colon && failure_hint(key));
        bool heading = outer && read_outer_line(reader, trimmed(copy, key, end));
        enter(reader, key, heading ? 0 : (size_t)(key_end - key));
        indents[MAX(0, reader->depth - 1)] = indent;
        if (colon)
            read_value(reader, trimmed(copy, colon + 1, end));
    }
    return text;
}

static bool check_report(const SmiReader *reader, const char *name, Error **err)
{
    const GpuDriver *nvidia = reader->driver;
    if (reader->refused)
        return error_set(err, "%s: past the limits of %d GPUs and %d levels", name, SMI_MOST_GPUS,
                         MOST_DEPTH);
    if (nvidia->gpus->len == 0 && !nvidia->broken)
        return error_set(err, "%s: it describes no GPU", name);
    /* Require at least one reading, because a report that has lost its indentation would parse, and hide any
     * fault from every rule. */
    EACH(const Gpu, gpu, nvidia->gpus)
        for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++)
            if (gpu->fault || nvidia->broken || gpu->erred[value] || !isnan(gpu->values[value]))
                return true;
    return nvidia->broken ||
           error_set(err, "%s: it has no readings, or its lines have lost their indentation", name);
}

static long count_lines(const char *text, const char *end)
{
    long count = 0;
    for (; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        count++;
    return count;
}

bool smi_parse(Pool *pool, const char *name, const char *text, long line, GPtrArray *reports, Error **err)
{
    const char *end = strchr(text, '\0');
    const GpuDriver *last = NULL;
    for (const char *rest; *text; line += count_lines(text, rest), text = rest) {
        const char *start = text + strspn(text, " \t");
        rest = next_line(text);
        Gpu *warned = last && g_str_has_prefix(start, INFOROM_WARNING) ? gpu_of_warning(last, start) : NULL;
        if (warned) /* such a warning comes after the end of the XML */
            warned->values[GPU_INFOROM_CORRUPT] = 1;
        if (warned || !smi_starts(start))
            continue;
        SmiReader reader = { gpu_driver_new(pool, gpu_vendor_named("nvidia")) };
        rest = *start == '<' ? read_xml(&reader, name, start, end, line, err) : read_text(&reader, text);
        if (rest && reader.of_units && reader.driver->gpus->len == 0 && !reader.driver->broken)
            continue;
        if (!rest || !check_report(&reader, name, err))
            return error_hint(err, "save all that 'nvidia-smi -q -x' or 'nvidia-smi -q' prints");
        EACH(Gpu, gpu, reader.driver->gpus)
            gpu_set_fault_from_recovery(gpu);
        SmiReport *report = pool_alloc(pool, sizeof *report);
        *report = (SmiReport){ line, reader.driver };
        g_ptr_array_add(reports, report);
        last = reader.driver;
    }
    return true;
}
