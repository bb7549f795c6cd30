/* Why a pod does not fit a cluster's nodes, as far as labels, taints and allocatable amounts can tell. */
#pragma once

#include "base/data/json.h"

typedef struct {
    char *text;              /* "node1, node2: each lacks the label a=b; node3 ..." */
    bool hopeless;           /* no node would fit even if it were empty */
    bool other_architecture; /* some node is ruled out by its architecture */
} Misfit;

/* SPEC is the pod's, and NODES is an array of Node objects. */
Misfit misfit_explain(const json_t *spec, const json_t *nodes);
