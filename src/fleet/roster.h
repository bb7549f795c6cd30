/* Which nodes take part in a fleet's stages, and which do not. Each function returns a set of their names. */
#pragma once

#include "fleet/teams.h"
#include "model/result.h"

/* Those that were starved or could not run alone. The caller frees the set. */
GHashTable *roster_untried(const Result *result);

/* Those to leave out of STAGE: the untried, and where it has teams, the suspects. Only earlier stages count,
 * so that what a stage itself finds does not change its teams. The caller frees the set. */
GHashTable *roster_unusable(const Result *result, Stage stage);

/* Those that WORKLOAD is for, whether or not they have run it. The set is in POOL. */
GHashTable *roster_meant(const Record *record, const Workload *workload, Pool *pool);

/* Those that need not run WORKLOAD: its `only_with` is not for them, or their team has run the same already.
 * The set is in POOL. */
GHashTable *roster_excused(const Result *result, const Workload *workload, Pool *pool);
