/* The rules for disks and RAID arrays that the kernel itself knows to be faulty. */
#include "base/text.h"
#include "check/health/host.h"
#include "check/health/tool-text.h"

#define REPLACE "read the kernel log for why, power-cycle the node, and replace the disk if it recurs"

/* Judges one array in /proc/mdstat. LINE is its first line, STATES its second, which ends like "[3/2] [UU_]",
 * and PROGRESS its third. */
static void judge_array(const Inspection *inspection, const char *line, const char *states,
                        const char *progress)
{
    int name = (int)strcspn(line, " ");
    const char *members = strrchr(states, '[');
    bool rebuilding = strstr(progress, "recovery =");
    /* The container of a firmware RAID is always inactive. */
    if (strstr(line, " : broken") || (strstr(line, " : inactive") && !strstr(states, "super external:")))
        inspection_note(inspection, LAYER_DISK, HEALTH_FAIL, "find the missing disk with 'mdadm --detail'",
                        "array %.*s does not run: \"%s\"", name, line, line);
    else if (members && strchr(members, '_'))
        inspection_note(inspection, LAYER_DISK, rebuilding ? HEALTH_WARN : HEALTH_FAIL,
                        rebuilding ? "wait for it to end, since it slows the disks"
                                   : "find the failed disk with 'mdadm --detail', and replace it",
                        "array %.*s is %s, %s: \"%s\"", name, line, rebuilding ? "being rebuilt" : "degraded",
                        members, line);
    else if (strstr(line, "(F)"))
        inspection_note(inspection, LAYER_DISK, HEALTH_WARN, "replace the disk that is marked (F)",
                        "array %.*s is whole, but has a failed disk: \"%s\"", name, line, line);
}

static void judge_arrays(const Inspection *inspection)
{
    const GPtrArray *lines = tool_text_lines(inspection->now, snapshot_text(inspection->now, "/proc/mdstat"));
    EACH(const char, line, lines)
        if (g_str_has_prefix(line, "md") && strstr(line, " : "))
            judge_array(inspection, line, line_index + 1 < lines->len ? lines->pdata[line_index + 1] : "",
                        line_index + 2 < lines->len ? lines->pdata[line_index + 2] : "");
}

/* DIRECTORY has the device's state and serial number. */
static void judge_state(const Inspection *inspection, const char *name, const char *directory)
{
    const char *state = snapshot_text(inspection->now, "%s/state", directory) ?: "",
               *serial = snapshot_text(inspection->now, "%s/serial", directory);
    bool dead =
        text_is(state, "dead") || g_str_has_prefix(state, "deleting") || g_str_has_suffix(state, "offline");
    if (dead || text_is(state, "resetting") || text_is(state, "connecting") || text_is(state, "blocked"))
        inspection_note(inspection, LAYER_DISK, dead ? HEALTH_FAIL : HEALTH_WARN, REPLACE,
                        "disk %s%s%s%s is %s", name, serial ? " (serial " : "", serial ?: "",
                        serial ? ")" : "", state);
}

void host_judge_disks(const Inspection *inspection)
{
    const Snapshot *now = inspection->now;
    judge_arrays(inspection);
    EACH(const char, name, snapshot_list(now, "/sys/class/nvme"))
        judge_state(inspection, name, pool_printf(now->pool, "/sys/class/nvme/%s", name));
    EACH(const char, name, snapshot_list(now, "/sys/block"))
        if (g_str_has_prefix(name, "sd") && snapshot_number(now, "/sys/block/%s/removable", name) != 1)
            judge_state(inspection, name, pool_printf(now->pool, "/sys/block/%s/device", name));
    static const char *const directories[] = { "/sys/class/nvme", "/sys/block" };
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++)
        EACH(const char, name, snapshot_list(inspection->before, "%s", directories[i]))
            if (now->whole && snapshot_list(now, "%s/%s", directories[i], name)->len == 0)
                /* A cloud detaches the volume of a pod that has ended. */
                inspection_note(inspection, LAYER_DISK, HEALTH_WARN,
                                "unless it was detached on purpose, " REPLACE,
                                "disk %s went away during the load", name);
}
