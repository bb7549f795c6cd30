#include "check/health/tool-text.h"

#include <string.h>

GPtrArray *tool_text_fields(const Snapshot *snapshot, const char *line, const char *separators)
{
    GPtrArray *fields = pool_array(snapshot->pool);
    bool keep_empty = !strchr(separators, ' ');
    char *rest = pool_text(snapshot->pool, line);
    for (char *field; (field = strsep(&rest, separators));)
        if (*g_strstrip(field) || keep_empty)
            g_ptr_array_add(fields, field);
    return fields;
}

GPtrArray *tool_text_lines(const Snapshot *snapshot, const char *text)
{
    return tool_text_fields(snapshot, text, "\n");
}

void tool_text_note_missing(const Inspection *inspection, Layer layer, const char *what, const char *tool,
                            const char *package, const SnapshotItem *item)
{
    g_autofree char *install = g_strdup_printf("install %s, and check as root", package);
    const char *why = "gave no reading", *hint = NULL;
    if (item->state == ITEM_ABSENT) {
        why = "is not installed";
        hint = install;
    } else if (item->state == ITEM_TIMED_OUT) {
        why = "was too slow";
        hint = "use `seatrial check --deep`, which waits for it";
    } else if (strstr(item->text, "Permission denied") || strstr(item->text, "not permitted") ||
               strstr(item->text, "No such ")) {
        why = "cannot open the device";
        hint = "check as root on the node itself, with the device's driver loaded";
    }
    inspection_note(inspection, layer, HEALTH_UNKNOWN, hint, "%s: %s %s", what, tool, why);
}
