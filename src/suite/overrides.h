/* Changes to a suite from the command line. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

/* They become part of the suite, and so of its hash. */
typedef struct {
    const char *engine, *context, *namespace, *partition, *account, *reservation, *builtin_image;
    NodeChoice nodes; /* must outlive the suite */
    long runs;
    const char *threads, *power_command;
    const char *timeout, *tolerance, *image, *network, *level;
    const char *hardware; /* a file */
    bool sockets;
    GPtrArray *only;      /* of workload names */
    GPtrArray *sweeps;    /* of KEY=V,V... */
    GPtrArray *min, *max; /* of WORKLOAD.METRIC=VALUE */
} Overrides;

void overrides_apply(const Overrides *overrides, Suite *suite, Reading *reading);
