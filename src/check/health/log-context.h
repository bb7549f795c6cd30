/* What a log's earlier lines say about a later one: which boot it is of, and whether its disk is on USB. */
#pragma once

#include "base/pool.h"
#include "check/health/log-search.h"

typedef struct {
    Pool *pool;
    GHashTable *numbers; /* by host and name */
} LogContext;

/* Records a match whose rule has a clue. HOST is empty if the log is of one host. */
void log_context_learn(LogContext *context, const char *host, const LogMatch *match);

/* A number that changes with each boot of HOST. */
guint log_context_boot(const LogContext *context, const char *host);

/* PART is a disk, a partition or a SCSI address. */
bool log_context_on_usb(const LogContext *context, const char *host, const char *part);
