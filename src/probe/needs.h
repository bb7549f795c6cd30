/* What a suite asks of the nodes that it runs on. */
#pragma once

#include "model/record.h"

typedef struct {
    const Suite *suite; /* NULL if none was given */
    Require require;
    bool gpus;      /* whether it asks for any, in `require:` or in a workload */
    long most_gpus; /* the most that one workload takes */
    Vendor vendor;
    GPtrArray *selectors; /* of Selector; a node is chosen by any of them, or by its name */
    GHashTable *names;
    bool anywhere;   /* some workload runs where the scheduler puts it */
    bool before_run; /* a run follows, which will itself find out what it cannot have */
} Needs;

/* SUITE may be NULL. SELECTOR, unless NULL, takes the place of the suite's choice of nodes. */
Needs *needs_new(Pool *pool, const Suite *suite, const char *selector, Error **err);

/* For a run, whose nodes are already chosen. */
Needs *needs_of_run(Pool *pool, const Record *record);

/* LABELS is an object of strings, or NULL if they are unknown: then only a name can rule a node out. */
bool needs_choose(const Needs *needs, const char *name, const json_t *labels);
