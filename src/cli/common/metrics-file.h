/* --metrics-file: keeps a Prometheus text file current while a run goes on. */
#pragma once

#include "model/record.h"

#define METRICS_FILE_OPTION(type)                                                                            \
    {                                                                                                        \
        "metrics-file", 0, OPTION_TEXT, offsetof(type, metrics_file), "FILE",                                \
            "Keep Prometheus metrics of the run in this file, as it goes"                                    \
    }

typedef struct MetricsFile MetricsFile;

/* Whether PATH, which may be NULL, can be replaced: better to know before hours are spent. */
bool metrics_file_check(const char *path, Error **err);

/* NULL for a NULL PATH. It is written now, then as the main loop runs, and once more when it is freed. */
MetricsFile *metrics_file_new(const char *path, const Record *record);
void metrics_file_free(MetricsFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetricsFile, metrics_file_free)
