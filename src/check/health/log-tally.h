/* Turns the matching lines of a log into a bounded number of findings, one for each meaning and part. */
#pragma once

#include "check/health/inspection.h"
#include "check/health/log-context.h"

typedef struct {
    Pool *pool;
    GHashTable *by_key;
    GPtrArray *tallies;
    LogContext context;
    bool name_hosts; /* the log is of several hosts */
} LogTallies;

LogTallies log_tallies_new(Pool *pool);

/* A match whose rule has a clue is not counted. Add it even if it is older than --since. */
void log_tallies_add(LogTallies *all, const LogMatch *match, bool under_load, bool in_doubt);

/* Returns whether there was anything to report. */
bool log_tallies_report(LogTallies *all, const Inspection *inspection, const char *log);
