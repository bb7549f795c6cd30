/* Which nodes each of a suite's workloads runs on, and what the suite as a whole asks of them. */
#pragma once

#include "model/needs.h"
#include "model/record.h"

/* Where one workload runs, and what it takes there. */
typedef struct {
    Needs needs;
    NodeChoice choice;   /* as it was written */
    GPtrArray *selector; /* or NULL */
    /* if the selector is only bare words, which may turn out to be names, those words; or NULL */
    GPtrArray *words;
    GPtrArray *names;  /* in the order given; NULL unless it names its nodes */
    GHashTable *named; /* the same, as a set */
} Placement;

/* Whether it runs wherever the scheduler puts it. */
static inline bool placement_is_free(const Placement *placement)
{
    return !placement->selector && !placement->names;
}

/* Makes NAME, which is not copied, one of its nodes. It then has no selector. */
void placement_name(Placement *placement, const char *name, Pool *pool);

/* Parses its choice as a host list, or else as a selector. It is harmless to call this twice. */
bool placement_parse(Placement *placement, Pool *pool, Error **err);

/* Takes its bare words for names if one of them is a key of NODE_NAMES. Otherwise they stay labels. */
void placement_prefer_names(Placement *placement, GHashTable *node_names, Pool *pool);

/* Whether NODE is among those that it runs on, or that the scheduler chooses from. */
bool placement_selects(const Placement *placement, const Node *node);

/* Whether a selector passes over NODE because it is the control plane's. */
bool placement_spares(const Placement *placement, const Node *node);

typedef struct {
    const Suite *suite; /* NULL for a check without one */
    Require require;
    GPtrArray *placements;   /* one for each measured workload, or a single one without a suite */
    const GpuVendor *vendor; /* the first that a workload asks for, or NULL */
    Pool *pool;
    bool narrowed; /* the command line chose some nodes, in place of the suite's choice */
} SuiteNeeds;

/* SUITE may be NULL. SELECTOR, unless NULL, takes the place of the suite's choice of nodes. */
SuiteNeeds *suite_needs_new(Pool *pool, const Suite *suite, const char *selector);

/* For a run that is already planned, which keeps to its nodes and to its choice of CPU or GPU. */
SuiteNeeds *suite_needs_of_run(Pool *pool, const Record *record);

/* These call placement_parse and placement_prefer_names for each placement. */
bool suite_needs_parse(SuiteNeeds *needs, Error **err);
void suite_needs_prefer_names(const SuiteNeeds *needs, GHashTable *node_names);

/* Whether it asks for GPUs, in `require:` or in a workload, or may yet do so. */
bool suite_needs_gpus(const SuiteNeeds *needs);

/* Whether some workload has `network:`, names NODE, or asks for GPUs under the name RESOURCE. */
bool suite_needs_network(const SuiteNeeds *needs);
bool suite_needs_node(const SuiteNeeds *needs, const char *node);
bool suite_needs_resource(const SuiteNeeds *needs, const char *resource);
