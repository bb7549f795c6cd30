/* The rules for what smartctl reports about ATA, SCSI and NVMe disks. */
#include "base/text.h"
#include "check/health/host.h"
#include "check/health/tool-text.h"

#include <math.h>

/* The bits of smartctl's exit code. With our options it stays below FIRST_OTHER_CODE, so a higher code comes
 * from a shell or a signal. */
enum { DISK_FAILING = 8, ATTRIBUTE_FAILING = 16, ATTRIBUTE_HAS_FAILED = 32, FIRST_OTHER_CODE = 64 };
enum { RAW_VALUE_COLUMN = 9, LONGEST_QUOTE = 120 };

typedef struct {
    const char *start; /* how the line starts; a number is an ATA attribute's ID */
    double least;
    Health health;
} SmartLimit;

static const SmartLimit limits[] = {
    { "Critical Warning:", 1, HEALTH_FAIL },
    { "Media and Data Integrity Errors:", 1, HEALTH_WARN },
    { "Percentage Used:", 100, HEALTH_WARN },
    { "Percentage used endurance indicator:", 100, HEALTH_WARN },
    { "Elements in grown defect list:", 1, HEALTH_WARN },
    { "5 Realloc", 1, HEALTH_WARN },
    { "187 Reported_Uncorrect", 1, HEALTH_WARN },
    { "187 Uncorrectable", 1, HEALTH_WARN },
    { "197 Current_Pending", 1, HEALTH_WARN },
    { "198 Offline_Uncorrect", 1, HEALTH_WARN },
};

static bool gives_verdict(const char *line)
{
    return g_str_has_prefix(line, "SMART overall-health") || g_str_has_prefix(line, "SMART Health Status:");
}

static bool says_sound(const char *line)
{
    return gives_verdict(line) && (g_str_has_suffix(line, ": PASSED") || g_str_has_suffix(line, ": OK"));
}

static Health health_of_line(const Snapshot *snapshot, const char *line)
{
    if (gives_verdict(line))
        return says_sound(line) || strstr(line, "UNKNOWN") ? HEALTH_PASS : HEALTH_FAIL;
    if (strstr(line, " FAILING_NOW "))
        return strstr(line, " Pre-fail ") ? HEALTH_FAIL : HEALTH_WARN;
    for (const SmartLimit *limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++) {
        if (!g_str_has_prefix(line, limit->start))
            continue;
        const GPtrArray *columns = tool_text_fields(snapshot, line, " ");
        const char *value = g_ascii_isdigit(*line) && columns->len > RAW_VALUE_COLUMN
                                ? columns->pdata[RAW_VALUE_COLUMN]
                                : line + strlen(limit->start);
        return g_ascii_strtod(value, NULL) >= limit->least ? limit->health : HEALTH_PASS;
    }
    return HEALTH_PASS;
}

static Health health_of_exit(double code)
{
    unsigned bits = code > 0 && code < FIRST_OTHER_CODE ? (unsigned)code : 0;
    return bits & (DISK_FAILING | ATTRIBUTE_FAILING) ? HEALTH_FAIL
           : bits & ATTRIBUTE_HAS_FAILED             ? HEALTH_WARN
                                                     : HEALTH_PASS;
}

/* Notes what is wrong with the disk, if anything, and returns its health. */
static Health judge_disk(const Inspection *inspection, const SnapshotItem *item)
{
    const Snapshot *now = inspection->now;
    Health worst = HEALTH_PASS;
    bool sound = false;
    const char *evidence = NULL, *serial = NULL;
    EACH(const char, line, tool_text_lines(now, item->text)) {
        Health health = health_of_line(now, line);
        /* A line of detail makes better evidence than the overall verdict before it. */
        if (health > worst || (health == worst && evidence && gives_verdict(evidence))) {
            worst = health;
            evidence = line;
        }
        sound |= says_sound(line);
        if (g_ascii_strncasecmp(line, "Serial Number:", strlen("Serial Number:")) == 0)
            serial = g_strchug(pool_text(now->pool, strchr(line, ':') + 1));
    }
    double code = snapshot_number(now, KEY_EXIT_CODE "%s", item->key);
    if (health_of_exit(code) > worst) {
        worst = health_of_exit(code);
        evidence = pool_printf(now->pool, "exit code %.0f, for %s", code,
                               worst == HEALTH_FAIL ? "a failing disk"
                                                    : "an attribute that was once beyond its limit");
    }
    if (!evidence)
        return sound ? HEALTH_PASS : HEALTH_UNKNOWN;
    g_autofree char *folded = text_replace(evidence, " +", " "), *quote = text_excerpt(folded, LONGEST_QUOTE);
    inspection_note(inspection, LAYER_DISK, worst,
                    worst == HEALTH_FAIL ? "save its data, and replace it"
                                         : "read 'smartctl -x' for it, and plan to replace it",
                    "disk %s%s%s%s %s, by smartctl: %s", item->key + strlen(KEY_SMART),
                    serial ? " (serial " : "", serial ?: "", serial ? ")" : "",
                    worst == HEALTH_FAIL ? "is failing" : "shows wear", quote);
    return worst;
}

void host_judge_smart(const Inspection *inspection)
{
    const GPtrArray *disks = snapshot_items(inspection->now, KEY_SMART);
    const SnapshotItem *unread = NULL;
    guint sound = 0, read = 0;
    EACH(const SnapshotItem, item, disks) {
        Health health = judge_disk(inspection, item);
        sound += health == HEALTH_PASS;
        read += health != HEALTH_UNKNOWN;
        unread = unread ?: health == HEALTH_UNKNOWN ? item : NULL;
    }
    if (unread)
        tool_text_note_missing(inspection, LAYER_DISK, read ? "SMART of some disks" : "SMART", "smartctl",
                               "smartmontools", unread);
    else if (sound > 0 && sound == disks->len)
        inspection_note(inspection, LAYER_DISK, HEALTH_PASS, NULL, "its disks are healthy, by SMART");
}
