/* Changes to a suite from the command line. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

/* These become part of the suite, so those outside `engine` change its hash. */
typedef struct {
    const char *engine, *context, *namespace, *partition, *account, *reservation, *builtin_image;
    NodeChoice nodes; /* must outlive the suite */
    long runs;
    const char *threads, *power_command;
    const char *timeout, *tolerance, *image, *network, *level;
    const char *warmup, *precision, *fail_on_regression;
    const char *hardware; /* a file */
    bool sockets;
    GPtrArray *only;      /* of workload names */
    GPtrArray *sweeps;    /* of KEY=V,V... */
    GPtrArray *against;   /* of KEY=VALUE */
    GPtrArray *prepare;   /* of scripts: one for all workloads, or one for each */
    GPtrArray *min, *max; /* of WORKLOAD.METRIC=VALUE */
} Overrides;

void overrides_apply(const Overrides *overrides, Suite *suite, Reading *reading);

/* Adds only the gates of OVERRIDES to the SUITE of an existing run. The suite's hash does not change. */
bool overrides_add_gates(const Overrides *overrides, Suite *suite, Problems *problems);

/* Escapes the braces in TEXT, a command typed on the command line, for use in a suite. Only the placeholders
 * to which the command line can give a value are left to be expanded. The caller frees the result. */
char *overrides_escape(const Overrides *overrides, const char *text);
