#include "machine.h"

#include "tests/stand-ins/node/node.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

const char *const reason_names[REASON_COUNT] = {
    "gpu_idle",   "applications_clocks_setting", "sw_power_cap",        "hw_slowdown",
    "sync_boost", "sw_thermal_slowdown",         "hw_thermal_slowdown", "hw_power_brake_slowdown",
};

static GHashTable *recorded; /* "0/pci/pci_bus_id" to text */
static GString *own_changes; /* where there is no state file */
static unsigned gpus;

static void element_starts(GMarkupParseContext *context G_GNUC_UNUSED, const char *name,
                           const char **keys G_GNUC_UNUSED, const char **values G_GNUC_UNUSED, void *path,
                           GError **error G_GNUC_UNUSED)
{
    if (strcmp(name, "nvidia_smi_log") == 0)
        g_string_assign(path, "all");
    else if (strcmp(name, "gpu") == 0)
        g_string_printf(path, "%u", gpus++);
    else
        g_string_append_printf(path, "/%s", name);
}

static void element_ends(GMarkupParseContext *context G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                         void *data, GError **error G_GNUC_UNUSED)
{
    GString *path = data;
    const char *slash = strrchr(path->str, '/');
    if (slash)
        g_string_truncate(path, slash - path->str);
    else
        g_string_assign(path, "all");
}

/* The texts of a repeated element are joined by commas. */
static void text_found(GMarkupParseContext *context G_GNUC_UNUSED, const char *bytes, gsize size, void *data,
                       GError **error G_GNUC_UNUSED)
{
    const GString *path = data;
    g_autofree char *text = g_strstrip(g_strndup(bytes, size));
    const char *before = g_hash_table_lookup(recorded, path->str);
    if (*text)
        g_hash_table_insert(recorded, g_strdup(path->str),
                            before ? g_strconcat(before, ",", text, NULL) : g_strdup(text));
}

bool machine_load(void)
{
    const char *file = g_getenv("NVML_MACHINE");
    g_autofree char *xml = NULL;
    if (!g_file_get_contents(file ? file : DEFAULT_MACHINE, &xml, NULL, NULL))
        return false;
    g_clear_pointer(&recorded, g_hash_table_unref);
    recorded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    gpus = 0;
    static const GMarkupParser parser = { element_starts, element_ends, text_found };
    g_autoptr(GString) path = g_string_new("");
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, path, NULL);
    return g_markup_parse_context_parse(context, xml, -1, NULL);
}

unsigned machine_gpus(void)
{
    return gpus;
}

static const char *value_for(const char *change, const char *key)
{
    size_t length = strlen(key);
    return strncmp(change, key, length) == 0 && change[length] == '=' ? change + length + 1 : NULL;
}

static const char *lookup(char **changes, int gpu, const char *key)
{
    g_autofree char *own = g_strdup_printf("%d/%s", gpu, key), *shared = g_strconcat("all/", key, NULL);
    for (guint i = g_strv_length(changes); i-- > 0;) {
        const char *value = value_for(changes[i], own) ?: value_for(changes[i], shared);
        if (value)
            return g_intern_string(value);
    }
    if (!recorded)
        return NULL;
    const char *text = g_hash_table_lookup(recorded, own);
    return text ? text : g_hash_table_lookup(recorded, shared);
}

/* What the stand-in for CUDA says that GPU is doing, or NULL. A process that was killed leaves its file, but
 * no lock on it. */
static char *load_of(int gpu)
{
    if (gpu < 0 || !stand_in_node())
        return NULL;
    g_autofree char *path = g_strdup_printf("%s/%s.gpu%d.busy", stand_in_directory(), stand_in_node(), gpu);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    char word[16] = "";
    bool held = flock(file, LOCK_EX | LOCK_NB) != 0 && read(file, word, sizeof word - 1) > 0;
    close(file);
    return held ? g_strdup(g_strstrip(word)) : NULL;
}

/* What any healthy GPU shows at KEY under a load, or NULL if that is as when it is idle. */
static const char *usual_under_load(char **changes, int gpu, const char *key, bool tensor)
{
    if (strcmp(key, "utilization/gpu_util") == 0)
        return "100 %";
    if (strcmp(key, "fb_memory_usage/used") == 0)
        return "2048 MiB";
    if (g_str_has_suffix(key, "_gpu_idle"))
        return "Not Active";
    if (strcmp(key, "clocks/graphics_clock") == 0)
        return lookup(changes, gpu, "max_clocks/graphics_clock");
    const char *limit = g_str_has_suffix(key, "/power_draw")
                            ? lookup(changes, gpu, "gpu_power_readings/current_power_limit")
                            : NULL;
    if (!limit)
        return NULL;
    g_autofree char *watts = g_strdup_printf("%.2f W", g_ascii_strtod(limit, NULL) * (tensor ? 0.98 : 0.5));
    return g_intern_string(watts);
}

static const char *lookup_under_load(char **changes, int gpu, const char *key, const char *load)
{
    g_autofree char *own = g_strconcat(load, "/", key, NULL), *busy = g_strconcat("busy/", key, NULL);
    return lookup(changes, gpu, own)
               ?: lookup(changes, gpu, busy)
               ?: usual_under_load(changes, gpu, key, strcmp(load, "tensor") == 0);
}

const char *machine_text(int gpu, const char *keys)
{
    g_autofree char *state = NULL;
    if (g_getenv("NVML_STATE"))
        g_file_get_contents(g_getenv("NVML_STATE"), &state, NULL, NULL);
    else if (own_changes)
        state = g_strdup(own_changes->str);
    g_auto(GStrv) changes = g_strsplit(state ? state : "", "\n", -1), choices = g_strsplit(keys, "|", -1);
    g_autofree char *load = load_of(gpu);
    const char *text = NULL;
    for (char **key = choices; *key && !text; key++)
        text = (load ? lookup_under_load(changes, gpu, *key, load) : NULL) ?: lookup(changes, gpu, *key);
    return text;
}

void machine_set(int gpu, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FILE *state = g_getenv("NVML_STATE") ? fopen(g_getenv("NVML_STATE"), "a") : NULL;
    if (state) {
        fprintf(state, "%d/%s=%s\n", gpu, key, value);
        fclose(state);
        return;
    }
    own_changes = own_changes ? own_changes : g_string_new("");
    g_string_append_printf(own_changes, "%d/%s=%s\n", gpu, key, value);
}
