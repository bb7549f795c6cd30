/* Which lines of a log fall within --since. A line whose time is in doubt always counts. */
#pragma once

#include "check/health/inspection.h"
#include "check/health/log-line.h"

typedef enum { LINE_OLD, LINE_IN_DOUBT, LINE_RECENT } LineAge;

typedef struct {
    Since since;
    double first_uptime; /* the uptime from which a snapshot's lines count, or NaN */
    GArray *stretches;   /* of a saved log: the parts in which time runs forwards */
} LogWindow;

LogWindow log_window_of_snapshot(const Snapshot *snapshot, Since since);
LogWindow log_window_of_saved(Pool *pool, const char *log, Since since);

LineAge log_window_place(const LogWindow *window, const LogLine *line);
