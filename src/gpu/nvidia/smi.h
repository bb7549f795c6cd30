/* Reads what `nvidia-smi -q` and `nvidia-smi -q -x` print, in the spellings of old and new drivers. */
#pragma once

#include "gpu/driver.h"

/* Whether LINE starts such a report, or is what nvidia-smi prints instead when the driver is broken. */
bool smi_starts(const char *line);

typedef struct {
    long line; /* where it starts */
    GpuDriver *driver;
} SmiReport;

/* Appends an SmiReport to REPORTS for each one in TEXT, which starts at LINE of the file NAME. */
bool smi_parse(Pool *pool, const char *name, const char *text, long line, GPtrArray *reports, Error **err);

/* Whether LINE starts what `nvidia-smi nvlink -s` or `-e` prints. `nvidia-smi -L` prints such lines too. */
bool smi_nvlinks_start(const char *line);

/* Whether LINE, without its indentation, is one that either prints below a GPU, and is understood. */
bool smi_nvlinks_continue(const char *line);

/* Reads the output of either command, or of both, into DRIVER's GPUs, which are matched by UUID or index and
 * added if they are missing. Other lines are passed over. False, with nothing changed, if TEXT tells of no
 * link. */
bool smi_add_nvlinks(GpuDriver *driver, const char *text);
