/* --metrics-file: keeps a Prometheus text file current while a run goes on. */
#pragma once

#include "model/record.h"

#define METRICS_FILE_OPTION(type)                                                                            \
    {                                                                                                        \
        "metrics-file", 0, OPTION_TEXT, offsetof(type, metrics_file), "FILE",                                \
            "Keep this file up to date with the run's Prometheus metrics"                                    \
    }

typedef struct MetricsFile MetricsFile;

/* Checks that PATH can be written, so that a mistake shows before the run starts. A NULL PATH passes. */
bool metrics_file_check(const char *path, Error **err);

/* Writes the file now, again from the main loop as RECORD changes, and a last time when it is freed. Returns
 * NULL if PATH is NULL. */
MetricsFile *metrics_file_new(const char *path, const Record *record);
void metrics_file_free(MetricsFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetricsFile, metrics_file_free)
