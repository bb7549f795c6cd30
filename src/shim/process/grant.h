/* Reads back the CPUs, memory and GPUs that the command really gets, whatever the engine promised. The report
 * gains "granted", in the form that model/grant.h describes. */
#pragma once

#include "gpu/vendor.h"

#include <stdio.h>

typedef struct {
    bool gpus;               /* look for them, which costs a walk over the PCI bus */
    const GpuVendor *vendor; /* of the GPUs that the command is to use; NULL only to count those present */
    const char *slice;       /* of the slices of GPUs that it is given, the number of the one to use */
} GrantOptions;

/* To be called once the limits are in force. With a slice, it also hides the others from the command. */
void grant_read(const GrantOptions *options);

/* Prints nothing unless the grant was read. */
void grant_print(FILE *report);
