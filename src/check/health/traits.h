/* What is kept of a node's snapshot to compare it with its peers. traits.c collects it, and peers.c compares.
 */
#pragma once

#include "model/finding.h"
#include "node/machine.h"

/* When a difference is a fault. Any other only warns, unless the fleet is simply mixed. */
typedef enum {
    ODD_IF_SHORT,    /* it has fewer parts, and is outnumbered, or lacks too little to be another model */
    ODD_IF_WORSE,    /* it has less than any node, or where more is optional, than half of them */
    ODD_IF_RARE,     /* it differs and is outnumbered */
    ODD_IF_MINORITY, /* it differs from twice as many */
    ODD_IF_OLDER,    /* it is outnumbered by a newer version */
    ODD_NEVER,
} OddIf;

typedef struct {
    const char *title;
    OddIf odd_if;
    const char *hint;
    bool cloud_varies;   /* between healthy virtual machines, where it therefore never fails */
    bool absent_is_none; /* a node that has no such trait has none of these parts */
} TraitRule;

typedef struct {
    const TraitRule *rule;
    const char *of; /* the model of the parts that it is about; may be empty */
    int rank;       /* where each of those has its own, its place among them from the best down */
    const char *text;
    double amount;          /* for the first two of OddIf */
    double slack;           /* by which amounts may differ and still be the same */
    bool optional;          /* a healthy node may have just this much, beside a few that have more */
    const char *part;       /* the one that it is of, or NULL */
    const GPtrArray *names; /* of the parts that it counts, or NULL */
} Trait;

/* A text is empty if it is unknown. */
struct MachineTraits {
    const char *product, *cpu_model, *gpu_model;
    double cpus, gpus; /* NaN if unknown */
    const GPtrArray *gpu_addresses;
    bool virtual;
    bool sees_devices; /* so that one which is not listed is not there */
    GArray *all;       /* of Trait */
};

/* Orders versions whose parts are decimal or hexadecimal. */
int trait_version_compare(const char *one, const char *other);
