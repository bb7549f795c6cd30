/* Which lines of a log fall within --since. A line whose time is in doubt always counts. */
#pragma once

#include "check/health/inspection.h"
#include "check/health/log-line.h"

typedef enum { LINE_OLD, LINE_IN_DOUBT, LINE_RECENT } LineAge;

typedef struct {
    Since since;
    double first_uptime; /* from which a snapshot's lines count; NaN if there is no telling */
    GArray *stretches;   /* for a saved log, the parts of it in which time runs forwards */
} LogWindow;

LogWindow log_window_of_snapshot(const Snapshot *snapshot, Since since);
LogWindow log_window_of_saved(Pool *pool, const char *log, Since since);

LineAge log_window_place(const LogWindow *window, const LogLine *line);
