#include "machine.h"

#include <stdio.h>
#include <string.h>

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

static const char *lookup(char **changes, int gpu, const char *key)
{
    g_autofree char *own = g_strdup_printf("%d/%s", gpu, key), *shared = g_strconcat("all/", key, NULL);
    for (guint i = g_strv_length(changes); i-- > 0;) {
        g_auto(GStrv) pair = g_strsplit(changes[i], "=", 2);
        if (pair[0] && pair[1] && (strcmp(pair[0], own) == 0 || strcmp(pair[0], shared) == 0))
            return g_intern_string(pair[1]);
    }
    if (!recorded)
        return NULL;
    const char *text = g_hash_table_lookup(recorded, own);
    return text ? text : g_hash_table_lookup(recorded, shared);
}

const char *machine_text(int gpu, const char *keys)
{
    g_autofree char *state = NULL;
    if (g_getenv("NVML_STATE"))
        g_file_get_contents(g_getenv("NVML_STATE"), &state, NULL, NULL);
    else if (own_changes)
        state = g_strdup(own_changes->str);
    g_auto(GStrv) changes = g_strsplit(state ? state : "", "\n", -1), choices = g_strsplit(keys, "|", -1);
    const char *text = NULL;
    for (char **key = choices; *key && !text; key++)
        text = lookup(changes, gpu, *key);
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
