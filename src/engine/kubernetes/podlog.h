/* Sorts a container's log, as the API serves it with timestamps, into the workload's output and the shim's
 * own lines (shim/wire.h). The timestamps let a stream that broke off go on with no gap and no repeat. */
#pragma once

#include "shim/wire.h"

#include <glib.h>

typedef struct {
    void (*output)(const char *bytes, size_t size, void *data);
    void (*message)(const char *line, void *data); /* without the mark and the newline */
} PodLogSinks;

typedef struct PodLog PodLog;

PodLog *pod_log_new(const char *token, const PodLogSinks *sinks, void *data);
void pod_log_free(PodLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PodLog, pod_log_free)

/* Call before each stream. Returns the sinceTime to ask for, or NULL. */
const char *pod_log_resume(PodLog *log);
void pod_log_feed(PodLog *log, const char *bytes, size_t size);

/* The log has ended for good, perhaps within a line. */
void pod_log_flush(PodLog *log);
