/* The gcloud script that builds a GKE cluster for a network, or takes it down. Nothing here runs it. */
#pragma once

#include "model/network.h"

enum { GKE_MOST_NODES = 4000 }; /* what a project's default subnet holds */

typedef struct {
    const char *project, *zone, *name, *range;
    long nodes;
    const char *const *pool_flags; /* this field and those below are optional */
    const char *version, *reservation, *placement_policy;
    long max_nodes, max_pods;
    bool compact, periodic, teardown;
} GkeOrder;

/* The caller frees it. Errors name the options of `seatrial provision gke`. */
char *gke_script(const GkeOrder *order, const Network *network, Error **err);
