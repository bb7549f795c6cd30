/* Which nodes take part in a fleet's stages, and which do not. Each function returns a set of their names. */
#pragma once

#include "fleet/teams.h"
#include "model/result.h"

/* Nodes that were starved or could not run alone. The caller frees the set. */
GHashTable *exclusions_untried(const Result *result);

/* Nodes to leave out of STAGE: the untried ones and, if the stage has teams, the suspects. Only earlier
 * stages count, so that a stage's own results do not change its teams. The caller frees the set. */
GHashTable *exclusions_unusable(const Result *result, Stage stage);

/* Nodes that WORKLOAD applies to, whether or not they have run it. POOL owns the set. */
GHashTable *workload_nodes_meant(const Record *record, const Workload *workload, Pool *pool);

/* Nodes that need not run WORKLOAD, because they lack what its `only_with` asks for, or because their team
 * has already run the same command. POOL owns the set. */
GHashTable *exclusions_excused(const Result *result, const Workload *workload, Pool *pool);
