/* Reads back the CPUs, memory and GPUs that the command really gets, whatever the engine promised. The report
 * gains "granted", in the form that model/grant.h describes. */
#pragma once

#include "gpu/vendor.h"

#include <stdio.h>

typedef struct {
    bool gpus;               /* whether to look for GPUs, which means scanning the PCI bus */
    const GpuVendor *vendor; /* of the GPUs that the command is to use; NULL only to count those present */
    const char *slice;       /* which of its GPU slices (MIG) the command is to use, by number */
} GrantOptions;

/* Call this once the limits are in force. If a slice is chosen, it also hides the other slices from the
 * command. */
void grant_read(const GrantOptions *options);

/* Prints nothing unless the grant was read. */
void grant_print(FILE *report);
