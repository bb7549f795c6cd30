/* What the health rules are given. Each is a pure function of one node's snapshots, so that a live machine, a
 * cluster's node and a saved file are judged alike. A rule says nothing of what the node does not have. It
 * says HEALTH_UNKNOWN of what it was denied, which a report then lists as not covered. */
#pragma once

#include "check/health/since.h"
#include "model/node.h"
#include "node/snapshot.h"

typedef struct {
    const Snapshot *now;
    /* The same boot of the same node before a load, or NULL. With it, counters are judged by their increase
     * over SECONDS. */
    const Snapshot *before;
    double seconds;
    Since since;
    Node *node; /* takes the findings. Its machine has the GPUs' driver and cards, if there are any */
    Pool *pool; /* the node's, which outlasts the snapshots */
    /* NOW's devices, which several groups of rules need: of PciDevice (pci-tree.h), and of RdmaPort and
     * Interface (ports.h). */
    const GPtrArray *pci, *rdma_ports, *interfaces;
    bool virtual; /* the node is a virtual machine */
} Inspection;

/* Adds a finding to the node, and returns it. HINT may be NULL, and is copied. */
Finding *inspection_note(const Inspection *inspection, Layer layer, Health health, const char *hint,
                         const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Whether any of the node's findings after its first EARLIER is as bad as HEALTH. */
bool inspection_found(const Inspection *inspection, guint earlier, Health health);

/* The groups of rules. health.c calls them in order. */
void health_judge_kernel_log(const Inspection *inspection);
void health_judge_host(const Inspection *inspection);
void health_judge_pcie(const Inspection *inspection);
void health_judge_rdma(const Inspection *inspection); /* also counts the node's active ports */
void health_judge_ethernet(const Inspection *inspection);

/* Keeps, as the machine's traits, the little that health_compare needs once the snapshots are gone. */
void health_keep_traits(const Inspection *inspection);
