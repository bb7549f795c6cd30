/* The rules for power supplies, fans and whatever else the BMC watches, from the sensors and events that
 * ipmitool prints. */
#include "base/text.h"
#include "check/health/host.h"
#include "check/health/log-line.h"
#include "check/health/tool-text.h"

#include <math.h>

/* CLOCK_DOUBT_S allows for a BMC's clock, which may be in any time zone. */
enum { CLOCK_DOUBT_S = 86400, MOST_FINDINGS = 12 };

typedef struct {
    const char *words; /* matched in any letter case */
    Health as_state;
    Health as_event; /* Only a warning if a lasting fault would also show in the sensors. */
    /* ALONE must match the whole state, for words that harmless states contain too. */
    enum { ANYWHERE, ALONE, ALONE_OF_A_CPU } fit;
} ChassisSign;

/* A discrete sensor's status is "ok" whatever it reads, so its states are matched with this table. The first
 * row that matches counts. */
static const ChassisSign signs[] = {
    { "Failure Deasserted", HEALTH_PASS, HEALTH_PASS },
    { "Failure detected", HEALTH_FAIL, HEALTH_WARN },
    { "AC lost", HEALTH_FAIL, HEALTH_WARN },
    { "Redundancy Lost", HEALTH_FAIL, HEALTH_WARN },
    { "Insufficient Resources", HEALTH_FAIL, HEALTH_WARN },
    { "Drive Fault", HEALTH_FAIL, HEALTH_WARN },
    { "Non-recoverable", HEALTH_FAIL, HEALTH_WARN },
    { "to Critical", HEALTH_FAIL, HEALTH_WARN },
    { "In Failed Array", HEALTH_FAIL, HEALTH_WARN },
    { "In Critical Array", HEALTH_FAIL, HEALTH_WARN },
    { "Rebuild Aborted", HEALTH_FAIL, HEALTH_WARN },
    { "Critical Overtemperature", HEALTH_FAIL, HEALTH_WARN },
    { "Configuration Error", HEALTH_FAIL, HEALTH_WARN },
    { "Fault Status", HEALTH_FAIL, HEALTH_WARN },
    { "Power Control Failure", HEALTH_FAIL, HEALTH_WARN },
    { "Soft-power control failure", HEALTH_FAIL, HEALTH_WARN },
    { "Uncorrectable", HEALTH_FAIL, HEALTH_FAIL },
    { "IERR", HEALTH_FAIL, HEALTH_FAIL },
    { "Thermal Trip", HEALTH_FAIL, HEALTH_FAIL },
    { "Bus Fatal Error", HEALTH_FAIL, HEALTH_FAIL },
    { "PCI SERR", HEALTH_FAIL, HEALTH_FAIL },
    { "PCI PERR", HEALTH_FAIL, HEALTH_FAIL },
    { "Fatal NMI", HEALTH_FAIL, HEALTH_FAIL },
    { "Memory Device Disabled", HEALTH_FAIL, HEALTH_FAIL },
    { "Memory Scrub Failed", HEALTH_FAIL, HEALTH_FAIL },
    { "Parity", HEALTH_FAIL, HEALTH_FAIL, ALONE },
    { "Disabled", HEALTH_FAIL, HEALTH_FAIL, ALONE_OF_A_CPU },
    { "FRB1/", HEALTH_FAIL, HEALTH_FAIL },
    { "FRB2/", HEALTH_FAIL, HEALTH_FAIL },
    { "FRB3/", HEALTH_FAIL, HEALTH_FAIL },
    { "system hardware failure", HEALTH_FAIL, HEALTH_FAIL },
    { "Predictive Failure", HEALTH_WARN, HEALTH_WARN },
    { "Redundancy Degraded", HEALTH_WARN, HEALTH_WARN },
    { "Config Error", HEALTH_WARN, HEALTH_WARN },
    { "Correctable", HEALTH_WARN, HEALTH_WARN },
    { "Non-Redundant", HEALTH_WARN, HEALTH_WARN },
    { "to Non-critical", HEALTH_WARN, HEALTH_WARN },
    { "to Degraded", HEALTH_WARN, HEALTH_WARN },
    { "Bus Degraded", HEALTH_WARN, HEALTH_WARN },
    { "Bus Timeout", HEALTH_WARN, HEALTH_WARN },
    { "Channel check NMI", HEALTH_WARN, HEALTH_WARN },
    { "AC out-of-range", HEALTH_WARN, HEALTH_WARN },
    { "Throttled", HEALTH_WARN, HEALTH_WARN },
    { "Limit Exceeded", HEALTH_WARN, HEALTH_WARN },
    { "Performance Lags", HEALTH_WARN, HEALTH_WARN },
    { "Install Error", HEALTH_WARN, HEALTH_WARN },
    { "Rebuild In Progress", HEALTH_WARN, HEALTH_WARN },
    { "Unrecoverable", HEALTH_WARN, HEALTH_WARN },
    { "No usable system memory", HEALTH_WARN, HEALTH_WARN },
    { "No system memory", HEALTH_WARN, HEALTH_WARN },
    { "BIOS corruption", HEALTH_WARN, HEALTH_WARN },
    { "CPU voltage mismatch", HEALTH_WARN, HEALTH_WARN },
    { "CPU speed mismatch", HEALTH_WARN, HEALTH_WARN },
    { "Unknown Error", HEALTH_WARN, HEALTH_WARN },
    { "Unknown Hang", HEALTH_WARN, HEALTH_WARN },
    { "Sensor failure", HEALTH_WARN, HEALTH_WARN },
    { "FRU failure", HEALTH_WARN, HEALTH_WARN },
    { "degraded or unavailable", HEALTH_WARN, HEALTH_WARN },
    { "controller off-line", HEALTH_WARN, HEALTH_WARN },
    { "controller unavailable", HEALTH_WARN, HEALTH_WARN },
    { "incompatibility detected", HEALTH_WARN, HEALTH_WARN },
    { "Invalid or unsupported", HEALTH_WARN, HEALTH_WARN },
    { "Log full", HEALTH_WARN, HEALTH_WARN },
    { "All event logging disabled", HEALTH_WARN, HEALTH_WARN },
    { "Failed", HEALTH_WARN, HEALTH_WARN, ALONE },
    { "Low", HEALTH_WARN, HEALTH_WARN, ALONE },
    { "Run-time critical stop", HEALTH_PASS, HEALTH_WARN },
    { "Hard reset", HEALTH_PASS, HEALTH_WARN, ALONE },
    { "er Critical going", HEALTH_PASS, HEALTH_WARN },
    { NULL, HEALTH_PASS, HEALTH_PASS },
};

static bool fits(const ChassisSign *sign, const GPtrArray *states, bool of_a_cpu)
{
    EACH(const char, state, states)
        if (sign->fit == ANYWHERE
                ? strcasestr(state, sign->words) != NULL
                : g_ascii_strcasecmp(state, sign->words) == 0 && (sign->fit == ALONE || of_a_cpu))
            return true;
    return false;
}

static const ChassisSign *sign_in(const Snapshot *snapshot, const char *text, bool of_a_cpu)
{
    const GPtrArray *states = tool_text_fields(snapshot, text, ",");
    const ChassisSign *sign = signs;
    while (sign->words && !fits(sign, states, of_a_cpu))
        sign++;
    return sign;
}

/* A status is ok, ns for no reading, or the threshold that was crossed, with l or u for lower or upper. */
static Health health_of_status(const char *status)
{
    return g_str_has_suffix(status, "cr") || g_str_has_suffix(status, "nr") ? HEALTH_FAIL
           : g_str_has_suffix(status, "nc")                                 ? HEALTH_WARN
                                                                            : HEALTH_PASS;
}

/* Reads lines of "NAME | 30h | STATUS | 7.1 | READING", and returns whether any had a reading. */
static bool judge_sensors(const Inspection *inspection, const char *text)
{
    bool any = false;
    int noted[HEALTH_FAIL + 1] = { 0 };
    EACH(const char, line, tool_text_lines(inspection->now, text)) {
        const GPtrArray *fields = tool_text_fields(inspection->now, line, "|");
        if (fields->len < 5 || text_is(fields->pdata[2], "ns"))
            continue;
        any = true;
        const char *name = fields->pdata[0], *reading = fields->pdata[4];
        bool of_a_cpu = g_str_has_prefix(fields->pdata[3], "3."); /* IPMI's entity 3 is a processor */
        Health crossed = health_of_status(fields->pdata[2]),
               health = MAX(crossed, sign_in(inspection->now, reading, of_a_cpu)->as_state);
        if (health != HEALTH_PASS && noted[health]++ < MOST_FINDINGS)
            inspection_note(inspection, LAYER_CHASSIS, health, "check that part, its cables and its cooling",
                            "the BMC's sensor %s reads %s%s", name, reading,
                            crossed == HEALTH_FAIL   ? ", which is critical"
                            : crossed == HEALTH_WARN ? ", which is near its limit"
                                                     : "");
    }
    return any;
}

/* DATE is as in 01/31/2026 or 01/31/26. It is "Pre-Init" if the BMC had no clock yet. */
static double event_date(const Snapshot *snapshot, const char *date, const char *time)
{
    const GPtrArray *parts =
        tool_text_fields(snapshot, pool_printf(snapshot->pool, "%s %s", date, time), "/: ");
    int n[6];
    if (parts->len < G_N_ELEMENTS(n))
        return NAN;
    for (size_t i = 0; i < G_N_ELEMENTS(n); i++)
        n[i] = (int)MIN(g_ascii_strtoull(parts->pdata[i], NULL, 10), 10000);
    return log_date(n[2] + (n[2] >= 100 ? 0 : n[2] >= 70 ? 1900 : 2000), n[0], n[1], n[3], n[4], n[5]);
}

/* The BMC's log outlasts boots and repairs, so events count from the boot, or from --since. */
static double first_date(const Inspection *inspection)
{
    double now = snapshot_number(inspection->now, KEY_DATE);
    Since since = inspection->since;
    return fmax(now - snapshot_number(inspection->now, "/proc/uptime"),
                since.seconds > 0 ? now - since.seconds : since.date);
}

/* Reads lines of "ID | DATE | TIME | SENSOR | EVENT | Asserted", and notes the latest of each kind. */
static void judge_events(const Inspection *inspection, const char *text)
{
    const Snapshot *now = inspection->now;
    const char *earlier = snapshot_text(inspection->before, KEY_IPMI_EVENTS);
    const GPtrArray *lines = tool_text_lines(now, text);
    GHashTable *noted = pool_text_table(now->pool);
    double first = first_date(inspection);
    for (guint i = lines->len; i-- > 0;) {
        const GPtrArray *fields = tool_text_fields(now, lines->pdata[i], "|");
        if (fields->len < 5 || (fields->len > 5 && text_is(fields->pdata[5], "Deasserted")))
            continue;
        const char *date = fields->pdata[1], *time = fields->pdata[2];
        double when = event_date(now, date, time);
        bool under_load = earlier && !strstr(earlier, lines->pdata[i]), recent = under_load || when >= first;
        Health health =
            sign_in(now, fields->pdata[4], g_str_has_prefix(fields->pdata[3], "Processor"))->as_event;
        char *event =
            pool_printf(now->pool, "%s: %s", (const char *)fields->pdata[3], (const char *)fields->pdata[4]);
        if (health != HEALTH_PASS && (recent || when >= first - CLOCK_DOUBT_S) &&
            g_hash_table_add(noted, event))
            inspection_note(inspection, LAYER_CHASSIS, recent ? health : HEALTH_WARN,
                            "read 'ipmitool sel elist', and have that part inspected",
                            "the BMC logged \"%s\" at %s %s%s", event, date, time,
                            under_load ? ", during the load" : "");
    }
}

static bool has_bmc(const Snapshot *snapshot)
{
    return snapshot_items(snapshot, "/sys/class/ipmi/")->len > 0 ||
           snapshot_items(snapshot, "/sys/bus/acpi/devices/IPI0001")->len > 0 ||
           snapshot_items(snapshot, "/sys/bus/platform/devices/dmi-ipmi")->len > 0;
}

void host_judge_chassis(const Inspection *inspection)
{
    SnapshotItem sensors = snapshot_item(inspection->now, KEY_IPMI_SENSORS),
                 events = snapshot_item(inspection->now, KEY_IPMI_EVENTS);
    guint earlier = inspection->node->findings->len;
    bool read = judge_sensors(inspection, sensors.text);
    judge_events(inspection, events.text);
    if (read && sensors.state == ITEM_READ && events.state == ITEM_READ) {
        if (inspection->node->findings->len == earlier)
            inspection_note(inspection, LAYER_CHASSIS, HEALTH_PASS, NULL,
                            "the BMC's sensors and events show no fault");
    } else if (read && sensors.state == ITEM_READ) {
        tool_text_note_missing(inspection, LAYER_CHASSIS, "the BMC's events", "ipmitool", "ipmitool",
                               &events);
    } else if (read || has_bmc(inspection->now)) {
        tool_text_note_missing(inspection, LAYER_CHASSIS, "the BMC's sensors", "ipmitool", "ipmitool",
                               &sensors);
    }
}
