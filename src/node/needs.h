/* What a suite asks of the nodes that it runs on. */
#pragma once

#include "model/record.h"

/* Where one workload runs, and what it takes there. */
typedef struct {
    const Workload *workload; /* NULL without a suite */
    GPtrArray *selector;      /* or NULL */
    GHashTable *names;
    bool anywhere; /* it has neither, and runs where the scheduler puts it */
    long gpus;
    PodSettings pod;
} Placement;

typedef struct {
    const Suite *suite; /* NULL if none was given */
    Require require;
    bool gpus;      /* whether it asks for any, in `require:` or in a workload */
    bool networks;  /* whether a workload has `network:` */
    long most_gpus; /* the most that one workload takes */
    Vendor vendor;
    GPtrArray *placements;
    bool before_run; /* a run follows, which will itself find out what it cannot have */
} Needs;

/* SUITE may be NULL. SELECTOR, unless NULL, takes the place of the suite's choice of nodes. */
Needs *needs_new(Pool *pool, const Suite *suite, const char *selector, Error **err);

/* For a run, whose nodes are already chosen. */
Needs *needs_of_run(Pool *pool, const Record *record);

/* Whether some workload names NODE. */
bool needs_name(const Needs *needs, const char *node);

/* Whether the suite asks for GPUs under the name RESOURCE. */
bool needs_resource(const Needs *needs, const char *resource);

/* LABELS is an object of strings, or NULL if they are unknown: then only a name can rule a node out. */
bool placement_admits(const Placement *placement, const char *name, const json_t *labels);
bool placement_tolerates(const Placement *placement, const char *key, const char *value, const char *effect);
