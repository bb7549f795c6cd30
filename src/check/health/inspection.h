/* The input to the health rules. Each rule is a pure function of one node's snapshots, so a live machine, a
 * cluster's node and a saved file are judged alike. A rule is silent about hardware that the node does not
 * have. If it was denied access to something, it reports HEALTH_UNKNOWN, which a report lists as not
 * covered. */
#pragma once

#include "check/health/since.h"
#include "model/node.h"
#include "node/snapshot.h"

typedef struct {
    const Snapshot *now;
    /* A snapshot from before a load, during the same boot, or NULL. If there is one, counters are judged by
     * how much they rose in the SECONDS since. */
    const Snapshot *before;
    double seconds;
    Since since;
    Node *node; /* Gets the findings. Its machine has the GPUs' driver and cards, if there are any. */
    Pool *pool; /* the node's, which outlasts the snapshots */
    /* NOW's devices, which several groups of rules need: of PciDevice (pci-tree.h), and of RdmaPort and
     * Interface (ports.h). */
    const GPtrArray *pci, *rdma_ports, *interfaces;
    bool virtual; /* the node is a virtual machine */
} Inspection;

/* Adds a finding to the node, and returns it. HINT may be NULL, and is copied. */
Finding *inspection_note(const Inspection *inspection, Layer layer, Health health, const char *hint,
                         const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Whether any of the node's findings from the index EARLIER on is at least as bad as HEALTH. */
bool inspection_found(const Inspection *inspection, guint earlier, Health health);

/* The groups of rules. health.c calls them in order. */
void health_judge_kernel_log(const Inspection *inspection);
void health_judge_host(const Inspection *inspection);
void health_judge_pcie(const Inspection *inspection);
void health_judge_rdma(const Inspection *inspection); /* also counts the node's active ports */
void health_judge_ethernet(const Inspection *inspection);

/* Stores in the machine's traits what health_compare needs, so that the snapshots can be freed. */
void health_keep_traits(const Inspection *inspection);
