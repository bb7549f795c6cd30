/* Reads the table that nvidia-smi prints when it is given no options. */
#pragma once

#include "gpu/driver.h"

/* From best to worst. */
typedef enum {
    SMI_TABLE_WHOLE,
    SMI_TABLE_TRIMMED, /* it lacks its title or its end, so it may lack GPUs too */
    SMI_TABLE_CUT,     /* it ends within a GPU, or before the first */
    SMI_TABLE_GARBLED, /* a row or a cell was not understood */
} SmiTableState;

/* Whether LINE is the table's title, or the first row of a GPU. */
bool smi_table_starts(const char *line);

/* Reads the first table of TEXT into DRIVER, and moves TEXT to the next or to its end. */
SmiTableState smi_table_read(GpuDriver *driver, const char **text);
