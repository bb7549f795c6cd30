/* Reads what `nvidia-smi -q` and `nvidia-smi -q -x` print, in the spellings of old and new drivers. */
#pragma once

#include "gpu/driver.h"

/* Whether LINE starts such a report, or is what nvidia-smi prints instead when the driver is broken. */
bool smi_starts(const char *line);

typedef struct {
    const char *name; /* its file, and also its line unless it is the first there */
    const GpuDriver *driver;
} SmiReport;

/* Appends an SmiReport to REPORTS for each one in TEXT, which starts at LINE of the file NAME. */
bool smi_parse(Pool *pool, const char *name, const char *text, long line, GPtrArray *reports, Error **err);
