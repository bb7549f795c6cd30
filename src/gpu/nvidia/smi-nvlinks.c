/* Reads what `nvidia-smi nvlink -s` and `nvidia-smi nvlink -e` print:
 *
 *   GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-...)
 *        Link 0: 26.562 GB/s
 *        Link 1: <inactive>
 *        Link 0: Replay Errors: 0
 */
#include "gpu/nvidia/smi.h"

#include "base/text.h"
#include "gpu/nvidia/nvlink-counters.h"

#include <math.h>

enum { LINKS_IN_MASK = 52, LONGEST_LINE = 256 };

#define UUID_MARK " (UUID: "
#define ALL_DOWN "all links are inactive" /* drivers differ in its capitals */

typedef struct {
    GpuDriver *driver;
    GPtrArray *unidentified; /* the GPUs whose UUID is unknown, or nowhere in the text */
    GPtrArray *met;          /* the GPUs that the text has named */
    Gpu *gpu;                /* the last of them */
    Gpu listed; /* what has been said of it since its heading, so that a repeated listing counts once */
} NvlinkReader;

/* What follows "WORD NUMBER: " at the start of LINE, or NULL. */
static const char *after_number(const char *line, const char *word, int *number)
{
    if (!g_str_has_prefix(line, word))
        return NULL;
    line += strlen(word);
    size_t digits = strspn(line, "0123456789");
    if (digits == 0 || digits > 3 || !g_str_has_prefix(line + digits, ": "))
        return NULL;
    *number = (int)g_ascii_strtoll(line, NULL, 10);
    return line + digits + 2;
}

bool smi_nvlinks_start(const char *line)
{
    int index;
    const char *rest = after_number(line, "GPU ", &index);
    return rest && g_strstr_len(rest, (gssize)strcspn(rest, "\n"), UUID_MARK);
}

/* Matches by UUID or by index, since neither is reliable alone: a report of selected GPUs renumbers them, and
 * a pasted ticket may have one made-up UUID for all. */
static Gpu *find_gpu(const NvlinkReader *reader, int index, const char *uuid)
{
    Gpu *by_uuid = NULL, *by_index = NULL;
    EACH(Gpu, gpu, reader->driver->gpus) {
        if (gpu->index == index && text_is(gpu->uuid, uuid))
            return gpu;
        if (text_is(gpu->uuid, uuid) && !by_uuid && !g_ptr_array_find(reader->met, gpu, NULL))
            by_uuid = gpu;
        else if (gpu->index == index && g_ptr_array_find(reader->unidentified, gpu, NULL))
            by_index = gpu;
    }
    return by_uuid ?: by_index;
}

/* A later listing of the same GPU must not hide what an earlier one showed. */
static void end_listing(NvlinkReader *reader)
{
    if (reader->gpu)
        gpu_keep_worse(reader->gpu, &reader->listed);
    for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++)
        reader->listed.values[value] = NAN;
}

static void read_heading(NvlinkReader *reader, char *line)
{
    end_listing(reader);
    int index = 0;
    const char *name = after_number(line, "GPU ", &index);
    char *mark = strstr(line, UUID_MARK), *uuid = mark + strlen(UUID_MARK);
    *mark = uuid[strcspn(uuid, ")")] = '\0';
    reader->gpu = find_gpu(reader, index, uuid);
    if (!reader->gpu && reader->driver->gpus->len < GPUS_MOST)
        reader->gpu = gpu_driver_add(reader->driver);
    if (!reader->gpu) {
        /* Too many GPUs: it is counted but not described. */
        reader->driver->attached = MAX(reader->driver->attached, (int)reader->driver->gpus->len + 1);
        return;
    }
    reader->gpu->index = index;
    reader->gpu->name = reader->gpu->name ?: pool_text(reader->driver->pool, name);
    reader->gpu->uuid = reader->gpu->uuid ?: pool_text(reader->driver->pool, uuid);
    if (!g_ptr_array_find(reader->met, reader->gpu, NULL))
        g_ptr_array_add(reader->met, reader->gpu);
}

static void add(NvlinkReader *reader, GpuValue value, double count)
{
    reader->listed.values[value] = fmax(reader->listed.values[value], 0) + count;
}

static void read_counter(NvlinkReader *reader, const char *label, const char *count)
{
    if (strstr(label, "CRC")) /* some drivers count those of data and of flow control apart */
        label = "CRC Errors";
    count += strspn(count, " \t");
    for (size_t i = 0; i < G_N_ELEMENTS(nvlink_counters); i++)
        if (g_ascii_isdigit(*count) && g_ascii_strcasecmp(label, nvlink_counters[i].label) == 0)
            add(reader, nvlink_counters[i].sum, (double)g_ascii_strtoull(count, NULL, 10));
}

static void read_speed(NvlinkReader *reader, double speed)
{
    double *values = reader->listed.values;
    values[GPU_NVLINK_SPEED] = fmin(values[GPU_NVLINK_SPEED], speed);
    values[GPU_NVLINK_SPEED_BEST] = fmax(values[GPU_NVLINK_SPEED_BEST], speed);
}

/* A link that sleeps to save power wakes when it is needed. */
static void read_state(NvlinkReader *reader, int link, const char *state)
{
    bool speed = strstr(state, "B/s"),
         up = speed ? g_ascii_strtod(state, NULL) > 0 : !!strcasestr(state, "sleep");
    if (!speed && !up && !strcasestr(state, "inactive"))
        return;
    if (up && strstr(state, "GB/s"))
        read_speed(reader, g_ascii_strtod(state, NULL));
    add(reader, GPU_NVLINKS, 1);
    add(reader, GPU_NVLINKS_UP, up);
    add(reader, GPU_NVLINKS_DOWN, !up && link < LINKS_IN_MASK ? ldexp(1, link) : 0);
}

static void read_line(NvlinkReader *reader, char *line)
{
    int link;
    const char *rest = after_number(line, "Link ", &link);
    char *colon = rest ? strrchr(line + (rest - line), ':') : NULL;
    if (smi_nvlinks_start(line)) {
        read_heading(reader, line);
    } else if (!reader->gpu) {
        return;
    } else if (colon) {
        *colon = '\0';
        read_counter(reader, rest, colon + 1);
    } else if (rest) {
        read_state(reader, link, rest);
    } else if (strcasestr(line, ALL_DOWN)) {
        reader->listed.values[GPU_NVLINKS_UP] = 0;
    }
}

/* Copies the start of the first line of TEXT, without its indentation. Returns what follows that line. */
static const char *take_line(const char *text, char line[LONGEST_LINE])
{
    text += strspn(text, " \t");
    size_t length = strcspn(text, "\n"), kept = MIN(length, LONGEST_LINE - 1);
    memcpy(line, text, kept);
    line[kept] = '\0';
    return text + length + (text[length] == '\n');
}

bool smi_nvlinks_continue(const char *line)
{
    char copy[LONGEST_LINE];
    int link;
    take_line(line, copy);
    const char *rest = after_number(copy, "Link ", &link), *colon = rest ? strrchr(rest, ':') : NULL;
    if (!rest)
        return strcasestr(copy, ALL_DOWN) || (g_str_has_prefix(copy, "MIG ") && strstr(copy, UUID_MARK));
    const char *value = colon ? colon + 1 + strspn(colon + 1, " \t") : rest;
    return (colon ? g_ascii_isdigit(*value) : !!strstr(value, "B/s")) || strcasestr(value, "inactive") ||
           strcasestr(value, "sleep") || strcasestr(value, "not supported") || strstr(value, "N/A") ||
           g_str_has_prefix(rest, "Remote Device ");
}

static bool tells_of_links(const char *text)
{
    char line[LONGEST_LINE];
    int link;
    for (bool named = false; *text; named |= smi_nvlinks_start(line)) {
        text = take_line(text, line);
        if (named && (after_number(line, "Link ", &link) || strcasestr(line, ALL_DOWN)))
            return true;
    }
    return false;
}

bool smi_add_nvlinks(GpuDriver *driver, const char *text)
{
    if (!tells_of_links(text))
        return false;
    g_autoptr(GPtrArray) met = g_ptr_array_new();
    g_autoptr(GPtrArray) unidentified = g_ptr_array_new();
    EACH(Gpu, gpu, driver->gpus)
        if (!gpu->uuid || !strstr(text, gpu->uuid))
            g_ptr_array_add(unidentified, gpu);
    NvlinkReader reader = { driver, unidentified, met };
    for (char line[LONGEST_LINE]; *text; read_line(&reader, line))
        text = take_line(text, line);
    end_listing(&reader);
    return true;
}
