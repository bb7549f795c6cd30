/* Reads what `nvidia-smi -q` and `nvidia-smi -q -x` print, in the spellings of old and new drivers. */
#pragma once

#include "node/machine.h"

/* Whether LINE starts such a report, or is what nvidia-smi prints instead when the driver is broken. */
bool smi_starts(const char *line);

/* Appends a Machine named after NAME to MACHINES for each report in TEXT, which starts at LINE of its file.
 */
bool smi_parse(Pool *pool, const char *name, const char *text, long line, GPtrArray *machines, Error **err);
