#include "check/health/host.h"

#include "check/health/tool-text.h"

#include <string.h>

/* Each line of the list includes the process's count of context switches. So if the same line is in both
 * snapshots, that process has not run in between. */
static void judge_stuck_processes(const Inspection *inspection)
{
    enum { LEAST_SECONDS = 10 };
    const char *earlier = snapshot_text(inspection->before, KEY_BLOCKED);
    if (!earlier || !(inspection->seconds >= LEAST_SECONDS))
        return;
    g_autofree char *listed = g_strconcat("\n", earlier, "\n", NULL);
    const GPtrArray *first = NULL;
    int count = 0;
    EACH(const char, line, tool_text_lines(inspection->now, snapshot_text(inspection->now, KEY_BLOCKED))) {
        g_autofree char *whole = g_strconcat("\n", line, "\n", NULL);
        const GPtrArray *fields = tool_text_fields(inspection->now, line, " ");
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
