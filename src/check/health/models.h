/* Sorts nodes into the models that they were delivered as. A node that has lost a socket or a GPU, or that
 * has the wrong CPU, is still sorted with the others of its model. fleet/delivery.c does the same for a run's
 * nodes. */
#pragma once

#include "check/health/traits.h"

typedef struct MachineModel {
    const MachineTraits *usual; /* the traits of a node that has the model's normal CPUs and GPUs */
    guint usual_count;          /* the number of such nodes */
    GPtrArray *nodes;
    /* A more common model with more parts, or NULL. This model may be that one with parts missing, or may be
     * sold as it is. */
    const struct MachineModel *fuller;
} MachineModel;

/* Returns an array of MachineModel in POOL, for those of NODES that have traits. */
GPtrArray *models_of(const GPtrArray *nodes, Pool *pool);
