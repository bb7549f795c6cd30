/* Why a pod does not fit a cluster's nodes, as far as labels, taints and allocatable amounts can tell. */
#pragma once

#include "base/data/json.h"

bool node_is_ready(const json_t *node);

/* What NODE lacks for ever holding a pod with SPEC, such as "has 0 nvidia.com/gpu, not 1"; NULL if nothing.
 * The caller frees it. */
char *fit_obstacle(const json_t *spec, const json_t *node);

typedef struct {
    char *text;    /* "node1, node2: lacks the label a=b; node3: ..." */
    bool hopeless; /* no node would fit even if it were empty */
} Fit;

Fit fit_explain(const json_t *spec, const json_t *nodes);
