/* Sorts nodes into the models that they were delivered as. A node that has lost a socket or a GPU, or that
 * has the wrong CPU, stays with its like. fleet/delivery.c reasons in the same way about a run's nodes. */
#pragma once

#include "check/health/traits.h"

typedef struct MachineModel {
    const MachineTraits *usual; /* those of a node with the model's own CPUs and GPUs */
    guint usual_count;          /* of the nodes that have those */
    GPtrArray *nodes;
    /* A more common model that this may be with parts missing, though it could also be sold as it is; or
     * NULL. */
    const struct MachineModel *fuller;
} MachineModel;

/* Of MachineModel, in POOL, for those of NODES that have traits. */
GPtrArray *models_of(const GPtrArray *nodes, Pool *pool);
