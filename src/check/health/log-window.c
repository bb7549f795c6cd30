#include "check/health/log-window.h"

#include <math.h>
#include <string.h>

enum { HOUR_S = 3600, WESTMOST_ZONE_S = 12 * HOUR_S, EASTMOST_ZONE_S = 14 * HOUR_S, DAY_S = 24 * HOUR_S };

/* The log's clock is not corrected by NTP, as the uptime is, and so may fall behind it by this share. */
#define CLOCK_DRIFT 1e-4

typedef struct {
    const char *end; /* of its last line */
    double latest;
} LogStretch;

LogWindow log_window_of_snapshot(const Snapshot *snapshot, Since since)
{
    double uptime = snapshot_number(snapshot, "/proc/uptime");
    double seconds = since.date > 0 ? snapshot_number(snapshot, KEY_DATE) - since.date : since.seconds;
    return (LogWindow){ since, uptime * (1 - CLOCK_DRIFT) - seconds };
}

/* Another boot or another file starts where the clock changes or is set back. Syslog's lines are often a
 * little out of order. */
static bool continues(const LogLine *last, const LogLine *line)
{
    if (line->clock != last->clock)
        return false;
    if (line->clock != LOG_CLOCK_UPTIME)
        return line->time > last->time - DAY_S;
    return line->time > last->time - 1 &&
           (!*line->host || !*last->host || strcmp(line->host, last->host) == 0);
}

LogWindow log_window_of_saved(Pool *pool, const char *log, Since since)
{
    GArray *stretches = pool_values(pool, sizeof(LogStretch));
    LogLine last = { 0 }, line;
    for (const char *at = log; since.seconds > 0 && *at; at = line.end + (*line.end != '\0')) {
        line = log_line_read(at);
        if (line.clock == LOG_CLOCK_NONE)
            continue;
        if (!continues(&last, &line))
            g_array_append_vals(stretches, &(LogStretch){ line.end, line.time }, 1);
        LogStretch *stretch = &g_array_index(stretches, LogStretch, stretches->len - 1);
        *stretch = (LogStretch){ line.end, fmax(stretch->latest, line.time) };
        last = line;
    }
    return (LogWindow){ since, NAN, stretches };
}

/* Places a line of a saved log relative to the log's end. The log ends no earlier than the line's own
 * stretch, but if other stretches follow, how much later is unknown. */
static LineAge place_before_end(const LogWindow *window, const LogLine *line)
{
    const LogStretch *stretches = (const LogStretch *)window->stretches->data;
    guint low = 0, last = window->stretches->len - 1;
    for (guint high = last; low < high;) {
        guint middle = low + (high - low) / 2;
        if (stretches[middle].end < line->end)
            low = middle + 1;
        else
            high = middle;
    }
    return line->time < stretches[low].latest - window->since.seconds ? LINE_OLD
           : low == last                                              ? LINE_RECENT
                                                                      : LINE_IN_DOUBT;
}

LineAge log_window_place(const LogWindow *window, const LogLine *line)
{
    double date = window->since.date;
    if (date <= 0 && window->since.seconds <= 0)
        return LINE_RECENT;
    if (line->clock == LOG_CLOCK_UPTIME && !isnan(window->first_uptime))
        return line->time < window->first_uptime ? LINE_OLD : LINE_RECENT;
    if (line->clock != LOG_CLOCK_NONE && date <= 0 && window->stretches)
        return place_before_end(window, line);
    if (date > 0 && line->clock == LOG_CLOCK_UTC)
        return line->time < date ? LINE_OLD : LINE_RECENT;
    if (date > 0 && line->clock == LOG_CLOCK_LOCAL)
        return line->time + WESTMOST_ZONE_S < date   ? LINE_OLD
               : line->time - EASTMOST_ZONE_S < date ? LINE_IN_DOUBT
                                                     : LINE_RECENT;
    return LINE_IN_DOUBT;
}
