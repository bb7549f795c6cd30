/* Judges a node's kernel log, and says how much of it could be seen. */
#include "check/health/kernel-log.h"

#include "base/text.h"
#include "check/health/log-tally.h"
#include "check/health/log-window.h"

#include <math.h>

bool kernel_log_has_match(const char *text, const char *end)
{
    LogMatch match;
    while (log_search(&text, end, &match))
        if (!match.rule->clue)
            return true;
    return false;
}

static const char *since_words(Since since)
{
    return since.date > 0 || since.seconds > 0 ? " within --since" : "";
}

static void judge_saved(const Inspection *inspection, const char *log)
{
    Pool *pool = inspection->now->pool;
    LogTallies tallies = log_tallies_new(pool);
    LogLine line, named = { 0 };
    bool kernel = false, fabric_manager = false;
    const char *at = log, *end = strchr(log, '\0');
    for (; at < end; at = line.end + (line.end < end)) {
        line = log_line_read(at);
        kernel |= line.author == LOGGED_BY_KERNEL;
        fabric_manager |= line.author == LOGGED_BY_FABRIC_MANAGER;
        tallies.name_hosts |= *line.host && *named.host && !text_is(line.host, named.host);
        named = *line.host ? line : named;
    }
    LogWindow window = log_window_of_saved(pool, log, inspection->since);
    LogMatch match;
    for (at = log; log_search(&at, end, &match);) {
        LineAge age = log_window_place(&window, &match.line);
        if (age != LINE_OLD || match.rule->clue)
            log_tallies_add(&tallies, &match, false, age == LINE_IN_DOUBT);
    }
    bool clean = !log_tallies_report(&tallies, inspection, log);
    if (!kernel)
        inspection_note(inspection, LAYER_KERNEL, HEALTH_UNKNOWN, "add the output of 'dmesg'",
                        "the saved log has no line from the kernel");
    if (clean && (kernel || fabric_manager))
        inspection_note(inspection, kernel ? LAYER_KERNEL : LAYER_FABRIC, HEALTH_PASS, NULL,
                        "the saved lines of the %s log show no fault%s",
                        kernel ? "kernel" : "fabric manager's", since_words(inspection->since));
}

/* Returns the first or the LAST line of LOG that has an uptime. If there is none, the result's time is
 * NaN. */
static LogLine timed_line(const char *log, bool last)
{
    const char *end = strchr(log, '\0');
    while (log < end) {
        const char *newline = last ? memrchr(log, '\n', (size_t)(end - log)) : NULL;
        LogLine line = log_line_read(newline ? newline + 1 : log);
        if (line.clock == LOG_CLOCK_UPTIME)
            return line;
        if (last)
            end = newline ?: log;
        else
            log = line.end + (line.end < end);
    }
    return (LogLine){ .time = NAN, .sequence = NAN };
}

/* Returns the snapshot's kernel log, or NULL. Two kinds of output do not count: journalctl succeeds but shows
 * nothing to a user who lacks the right, and gVisor invents a log. */
static const char *log_of(const Snapshot *snapshot)
{
    const char *records = snapshot_text(snapshot, KEY_KMSG), *lines = snapshot_text(snapshot, KEY_SYSLOG),
               *journal = snapshot_text(snapshot, KEY_JOURNAL);
    return records && *records                                      ? records
           : lines && *lines && !strstr(lines, "] Starting gVisor") ? lines
           : journal && !isnan(timed_line(journal, false).time)     ? journal
                                                                    : NULL;
}

static bool any_way_is(const Snapshot *snapshot, ItemState state)
{
    return snapshot_item(snapshot, KEY_KMSG).state == state ||
           snapshot_item(snapshot, KEY_SYSLOG).state == state ||
           snapshot_item(snapshot, KEY_JOURNAL).state == state;
}

static void note_no_log(const Inspection *inspection)
{
    if (any_way_is(inspection->now, ITEM_TIMED_OUT))
        inspection_note(inspection, LAYER_KERNEL, HEALTH_UNKNOWN,
                        "look again with `seatrial check --timeout`, and a longer time",
                        "the kernel log was not read in time");
    else if (any_way_is(inspection->now, ITEM_DENIED))
        inspection_note(inspection, LAYER_KERNEL, HEALTH_UNKNOWN,
                        "check as root or in the group adm, or set kernel.dmesg_restrict to 0",
                        "reading the kernel log was denied");
    else
        inspection_note(inspection, LAYER_KERNEL, HEALTH_UNKNOWN,
                        "give the node's 'dmesg' to `seatrial check --from`", "no kernel log was to be had");
}

static bool lacks_start(const char *log, const LogLine *first)
{
    return isnan(first->sequence) ? first->time > 0 && !strstr(log, "Linux version ") : first->sequence > 0;
}

/* Tallies the lines of LOG from before the uptime UNTIL. Those after LOAD_START count whatever --since
 * says. */
static void tally(LogTallies *tallies, const LogWindow *window, const char *log, double until,
                  double load_start)
{
    LogMatch match;
    for (const char *end = strchr(log, '\0'); log_search(&log, end, &match) && !(match.line.time >= until);) {
        bool under_load = match.line.time > load_start;
        LineAge age = under_load ? LINE_RECENT : log_window_place(window, &match.line);
        if (age != LINE_OLD || match.rule->clue)
            log_tallies_add(tallies, &match, under_load, age == LINE_IN_DOUBT);
    }
}

static void judge_collected(const Inspection *inspection, const char *log)
{
    const char *earlier = log_of(inspection->before);
    LogTallies tallies = log_tallies_new(inspection->now->pool);
    LogWindow window = log_window_of_snapshot(inspection->now, inspection->since);
    LogLine first = timed_line(log, false), last_before = timed_line(earlier ?: "", true);
    /* The log's clock drifts from /proc/uptime, so the earlier log's last line is the better mark of when the
     * load began. */
    double load_start = earlier ? last_before.time : snapshot_number(inspection->before, "/proc/uptime");
    bool cut = lacks_start(log, &first);
    bool gap = cut && first.time > load_start && first.sequence != last_before.sequence + 1;
    if (cut && earlier) { /* the earlier log has the lines that were overwritten */
        tally(&tallies, &window, earlier, first.time, NAN);
        first = timed_line(earlier, false);
        cut = lacks_start(earlier, &first);
    }
    tally(&tallies, &window, log, NAN, load_start);
    if (!log_tallies_report(&tallies, inspection, log))
        inspection_note(inspection, LAYER_KERNEL, HEALTH_PASS, NULL, "the kernel log shows no fault%s",
                        since_words(inspection->since));
    if (gap || (cut && log_window_place(&window, &first) != LINE_OLD))
        inspection_note(inspection, LAYER_KERNEL, HEALTH_UNKNOWN,
                        "give the output of 'journalctl -k -b' to `seatrial check --from`, or boot with a "
                        "larger log_buf_len",
                        "%s has been overwritten",
                        gap ? "part of the kernel log from the time of the load"
                            : "the start of the kernel log");
}

void health_judge_kernel_log(const Inspection *inspection)
{
    const char *saved = snapshot_text(inspection->now, KEY_SAVED_LOG), *log = log_of(inspection->now);
    if (saved)
        judge_saved(inspection, saved);
    else if (log)
        judge_collected(inspection, log);
    else
        note_no_log(inspection);
}
