/* Putting the values of many runs into series. */
#pragma once

#include "model/history.h"

/* One run's values of one figure. */
typedef struct {
    const PastFigure *figure; /* only says which figure it is, and has no runs or series */
    const json_t *settings;
    const char **nodes;
    PastValue *values; /* one for each of NODES */
    guint count;
} Measurement;

/* Of PastFigure. MEASUREMENTS is of Measurement, in order of time. */
GPtrArray *figures_assemble(const GPtrArray *measurements, Pool *pool);

/* Of RevisionChange, in order of time. This also adds the revision to the label of each of FIGURES whose
 * workload has several. */
GPtrArray *figures_find_revision_changes(const GPtrArray *figures, Pool *pool);

/* For sorting an array of nodes' names, so that gpu9 comes before gpu10. */
int compare_node_names(const void *a, const void *b);
