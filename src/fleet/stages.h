/* A fleet is tested in stages: alone, in pairs, in groups, and all together. Each is planned when the one
 * before has been judged, and leaves out the nodes that are suspects or could not run. */
#pragma once

#include "model/result.h"

/* Whether WORKLOAD waits for a later stage. Then the "plan" event lists its nodes, in place of its cases. */
bool stage_comes_later(const Suite *suite, const Workload *workload);

/* The names of the nodes that were starved or could not run alone. The caller frees the set. */
GHashTable *stages_untried_nodes(const Result *result);

/* The cases of the next round, for a "round" event; empty if the run is complete. */
json_t *stages_next(const Record *record, Error **err);
