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

/* Adds just the gates of OVERRIDES to the SUITE of a run that has been made. Its hash stays. */
bool overrides_add_gates(const Overrides *overrides, Suite *suite, Problems *problems);

/* A command that was typed beside these options, as a suite would have it. Only the placeholders that the
 * command line can give a value stay live. The caller frees it. */
char *overrides_escape(const Overrides *overrides, const char *text);
