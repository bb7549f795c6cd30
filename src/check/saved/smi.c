/* What nvidia-smi prints: its reports and its failures, its plain table, and its listings of NVLinks. */
#include "check/saved/forms.h"

#include "gpu/nvidia/smi-table.h"
#include "gpu/nvidia/smi.h"

#define KEEP_ALL "keep all that nvidia-smi prints, unchanged; 'nvidia-smi -q' shows more"

static const char *const tools[] = { "nvidia-smi", NULL };

static bool report_continues(const char *line)
{
    return line_is_indented(line) ||
           (*line == '<' && (line[1] == '/' || line[1] == '!' || g_ascii_islower(line[1]))) ||
           line_start_among(line, WORDS("Timestamp ", "Driver Version ", "KMD Version ", "CUDA ", "Attached ",
                                        "HIC Info ", "GPU 0", "Please also try adding directory",
                                        "NVML library version"));
}

static bool read_report(Paste *paste, const char *text)
{
    g_autoptr(Error) err = NULL;
    guint before = paste->reports->len;
    bool read = smi_parse(paste->cluster->pool, paste->file, text, paste->line, paste->reports, &err);
    paste->sections += paste->reports->len > before;
    if (read)
        return true;
    paste_note(paste, HEALTH_UNVERIFIED, KEEP_ALL, "a report of nvidia-smi cannot be read: %s", err->message);
    paste->error = paste->error ?: g_steal_pointer(&err);
    return true;
}

const PasteForm paste_smi_report = { tools, smi_starts, report_continues, read_report };

static void add_report(Paste *paste, GPtrArray *reports, GpuDriver *driver)
{
    SmiReport *report = pool_alloc(paste->cluster->pool, sizeof *report);
    *report = (SmiReport){ paste->line, driver };
    g_ptr_array_add(reports, report);
}

static GpuDriver *new_driver(const Paste *paste)
{
    return gpu_driver_new(paste->cluster->pool, gpu_vendor_named("nvidia"));
}

static bool table_continues(const char *line)
{
    line += strspn(line, " \t");
    return *line == '|' || g_str_has_prefix(line, "+--");
}

static bool read_tables(Paste *paste, const char *text)
{
    while (*text) {
        const char *start = text;
        GpuDriver *driver = new_driver(paste);
        SmiTableState state = smi_table_read(driver, &text);
        if (driver->gpus->len)
            add_report(paste, paste->tables, driver);
        if (state == SMI_TABLE_TRIMMED)
            paste_note(paste, HEALTH_UNKNOWN, NULL,
                       "nvidia-smi's table lacks its start or its end, and so may lack GPUs");
        else if (state != SMI_TABLE_WHOLE)
            paste_note(paste, HEALTH_UNVERIFIED, KEEP_ALL, "nvidia-smi's table %s",
                       state == SMI_TABLE_CUT ? "is cut short" : "has a row that was not understood");
        for (; start < text; start = paste_next_line(start))
            paste->line++;
    }
    paste->sections++;
    return true;
}

const PasteForm paste_smi_table = { tools, smi_table_starts, table_continues, read_tables, .strict = true };

/* What a listing says of one GPU. */
typedef struct {
    const char *heading, *body;
    int lines, states; /* of its links, and those that give a speed */
    bool odd;          /* a link is down or missing, which truncation cannot explain */
} ListedGpu;

static bool is_same_model(const char *one, const char *other)
{
    one = strchr(one, ':');
    return strncmp(one, strchr(other, ':'), strcspn(one, "(")) == 0;
}

/* In a truncated listing, the last GPU would seem to lack links. Returns where to end TEXT to avoid that, or
 * NULL if it looks complete. */
static const char *find_cut(const char *text)
{
    ListedGpu before = { 0 }, last = { 0 };
    for (const char *line = text; *line; line = paste_next_line(line)) {
        line += strspn(line, " \t");
        g_autofree char *copy = g_strndup(line, strcspn(line, "\n"));
        if (smi_nvlinks_start(copy)) {
            before = last;
            last = (ListedGpu){ line, paste_next_line(line) };
        } else if (strcasestr(copy, "inactive")) {
            last.odd = true;
        } else if (g_str_has_prefix(copy, "Link ")) {
            last.lines++;
            if (strstr(copy, "B/s") || strcasestr(copy, "sleep"))
                last.odd |= g_ascii_strtoll(copy + strlen("Link "), NULL, 10) != last.states++;
        }
    }
    if (!before.heading || last.odd || last.lines >= before.lines ||
        !is_same_model(before.heading, last.heading))
        return NULL;
    return last.states ? last.body : strchr(text, '\0');
}

static bool read_nvlinks(Paste *paste, const char *text)
{
    if (!strstr(text, "Link ") && !strcasestr(text, "inactive")) {
        paste_note(paste, HEALTH_UNKNOWN, NULL, "a list of GPUs, which shows nothing of their health");
        return true;
    }
    const char *cut = find_cut(text);
    g_autofree char *whole = cut ? g_strndup(text, (size_t)(cut - text)) : NULL;
    if (cut)
        paste_note(paste, HEALTH_UNVERIFIED,
                   "keep all that 'nvidia-smi nvlink' prints; if that was all, the GPU has lost links",
                   "the listing of NVLinks is cut short: its last GPU has fewer lines than the one before");
    paste_keep(&paste->nvlinks, whole ?: text);
    paste->sections++;
    return true;
}

const PasteForm paste_smi_nvlinks = { tools, smi_nvlinks_start, smi_nvlinks_continue, read_nvlinks,
                                      .strict = true };

/* Drivers differ in how many digits they give the domain. */
static Gpu *same_gpu(const GpuDriver *driver, const Gpu *wanted)
{
    if (wanted->bus_id)
        EACH(Gpu, gpu, driver->gpus)
            if (gpu->bus_id && g_ascii_strcasecmp(gpu->bus_id + strspn(gpu->bus_id, "0"),
                                                  wanted->bus_id + strspn(wanted->bus_id, "0")) == 0)
                return gpu;
    return NULL;
}

static bool is_same_machine(const GpuDriver *report, const GpuDriver *table)
{
    bool shared = report->gpus->len == 0;
    EACH(const Gpu, gpu, table->gpus) {
        const Gpu *twin = same_gpu(report, gpu);
        shared |= twin != NULL;
    }
    return shared && (!report->version || !table->version || text_is(report->version, table->version));
}

/* A report from `nvidia-smi -i` also has fewer GPUs than are attached, but it has exactly one, complete down
 * to its processes. */
static bool is_cut_short(const GpuDriver *report)
{
    return (int)report->gpus->len < report->attached &&
           !(report->gpus->len == 1 && ((const Gpu *)report->gpus->pdata[0])->processes);
}

/* The table's GPU numbers are kept, because a report of chosen GPUs numbers them wrongly. */
static void merge(GpuDriver *report, const GpuDriver *table)
{
    EACH(Gpu, gpu, table->gpus) {
        Gpu *twin = same_gpu(report, gpu);
        if (!twin) {
            g_ptr_array_add(report->gpus, gpu);
            continue;
        }
        gpu_keep_worse(twin, gpu);
        twin->index = gpu->index;
    }
    report->attached = MAX(MAX(report->attached, table->attached), (int)report->gpus->len);
    report->version = report->version ?: table->version;
    report->cuda = report->cuda ?: table->cuda;
}

GPtrArray *paste_join_gpus(Paste *paste)
{
    GPtrArray *all = g_ptr_array_new();
    EACH(SmiReport, report, paste->reports)
        g_ptr_array_add(all, report);
    GpuDriver *only = all->len == 1 ? ((SmiReport *)all->pdata[0])->driver : NULL;
    EACH(SmiReport, table, paste->tables) {
        /* They are merged only if neither lacks GPUs, or the other would hide that one was lost or cut
         * off. */
        if (only && paste->tables->len == 1 && is_same_machine(only, table->driver) &&
            table->driver->gpus->len >= only->gpus->len && !is_cut_short(only))
            merge(only, table->driver);
        else
            g_ptr_array_add(all, table);
    }
    if (!paste->nvlinks)
        return all;
    bool joined = all->len == 1 || (paste->launched && all->len);
    GpuDriver *driver = joined ? ((SmiReport *)all->pdata[0])->driver : new_driver(paste);
    if (smi_add_nvlinks(driver, paste->nvlinks->str) && !joined)
        add_report(paste, all, driver);
    return all;
}
