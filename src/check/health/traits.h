/* A trait is one fact from a node's snapshot that is compared with its peers. traits.c collects the traits,
 * and peers.c compares them. */
#pragma once

#include "model/finding.h"
#include "node/machine.h"

/* When a node that differs in a trait fails. Any other difference only warns, or is ignored if the fleet is
 * simply mixed. */
typedef enum {
    /* It has fewer parts, and is either outnumbered or too close to the others to be another model. */
    ODD_IF_SHORT,
    /* It has less than any other node or, if more is optional, less than half of the nodes. */
    ODD_IF_WORSE,
    ODD_IF_RARE,     /* it differs and is outnumbered */
    ODD_IF_MINORITY, /* it differs from at least twice as many nodes */
    ODD_IF_OLDER,    /* it is outnumbered by a newer version */
    ODD_NEVER,
} OddIf;

typedef struct {
    const char *title;
    OddIf odd_if;
    const char *hint;
    bool cloud_varies;   /* it varies among healthy virtual machines, so there it never fails */
    bool absent_is_none; /* a node that has no such trait has none of these parts */
} TraitRule;

typedef struct {
    const TraitRule *rule;
    const char *of; /* the model of the parts that it is about; may be empty */
    int rank;       /* if each such part has a trait, this one's position, best first */
    const char *text;
    double amount;          /* for ODD_IF_SHORT and ODD_IF_WORSE */
    double slack;           /* by which amounts may differ and still be the same */
    bool optional;          /* a healthy node may have just this much, beside a few that have more */
    const char *part;       /* the part that it belongs to, or NULL */
    const GPtrArray *names; /* of the parts that it counts, or NULL */
} Trait;

/* A text is empty if it is unknown. */
struct MachineTraits {
    const char *product, *cpu_model, *gpu_model;
    double cpus, gpus; /* NaN if unknown */
    const GPtrArray *gpu_addresses;
    bool virtual;
    bool sees_devices; /* the snapshot lists every device, so an unlisted one is absent */
    GArray *all;       /* of Trait */
};

/* Orders versions whose parts are decimal or hexadecimal. */
int trait_version_compare(const char *one, const char *other);
