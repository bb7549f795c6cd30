#include "check/health/host.h"

#include "base/text.h"

GPtrArray *host_fields(const Snapshot *snapshot, const char *line, const char *separators)
{
    GPtrArray *fields = pool_array(snapshot->pool);
    bool keep_empty = !strchr(separators, ' ');
    char *rest = pool_text(snapshot->pool, line);
    for (char *field; (field = strsep(&rest, separators));)
        if (*g_strstrip(field) || keep_empty)
            g_ptr_array_add(fields, field);
    return fields;
}

GPtrArray *host_lines(const Snapshot *snapshot, const char *text)
{
    return host_fields(snapshot, text, "\n");
}

void host_note_no_answer(const Inspection *inspection, Layer layer, const char *what, const char *tool,
                         const char *package, const SnapshotItem *item)
{
    g_autofree char *install = g_strdup_printf("install %s, and check as root", package);
    const char *why = "gave no reading", *hint = NULL;
    if (item->state == ITEM_ABSENT) {
        why = "is not installed";
        hint = install;
    } else if (item->state == ITEM_TIMED_OUT) {
        why = "was too slow";
        hint = "check with --deep, which waits for it";
    } else if (strstr(item->text, "Permission denied") || strstr(item->text, "not permitted") ||
               strstr(item->text, "No such ")) {
        why = "cannot open the device";
        hint = "check as root on the node itself, with the device's driver loaded";
    }
    inspection_note(inspection, layer, HEALTH_UNKNOWN, hint, "%s: %s %s", what, tool, why);
}

/* A line has a process's count of context switches, so one that is in both lists has not run in between. */
static void judge_stuck_processes(const Inspection *inspection)
{
    enum { LEAST_SECONDS = 10 };
    const char *earlier = snapshot_text(inspection->before, KEY_BLOCKED);
    if (!earlier || !(inspection->seconds >= LEAST_SECONDS))
        return;
    g_autofree char *listed = g_strconcat("\n", earlier, "\n", NULL);
    const GPtrArray *first = NULL;
    int count = 0;
    EACH(const char, line, host_lines(inspection->now, snapshot_text(inspection->now, KEY_BLOCKED))) {
        g_autofree char *whole = g_strconcat("\n", line, "\n", NULL);
        const GPtrArray *fields = host_fields(inspection->now, line, " ");
        if (fields->len >= 3 && strstr(listed, whole) && count++ == 0)
            first = fields;
    }
    if (first)
        inspection_note(
            inspection, LAYER_KERNEL, HEALTH_FAIL,
            "as root, read /proc/PID/stack for the mount or driver that it waits for; it may need a reboot",
            "%d process%s stuck in the kernel through both snapshots, such as %s (PID %s)", count,
            count == 1 ? " was" : "es were", (const char *)first->pdata[2], (const char *)first->pdata[0]);
}

void health_judge_host(const Inspection *inspection)
{
    host_judge_cpus(inspection);
    host_judge_edac(inspection);
    host_judge_mounts(inspection);
    host_judge_disks(inspection);
    host_judge_smart(inspection);
    host_judge_chassis(inspection);
    judge_stuck_processes(inspection);
}
