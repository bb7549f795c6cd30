/* A fleet is tested in stages: alone, in pairs, in groups, and all together. Each is planned when the one
 * before has been judged, and leaves out the nodes that are suspects or could not run. */
#pragma once

#include "model/result.h"
#include "plan/estimate.h"

/* Whether WORKLOAD waits for a later stage. Then the "plan" event lists its nodes, in place of its cases. */
bool stage_comes_later(const Suite *suite, const Workload *workload);

/* These predict the later stages as they would be if every node were healthy. The first returns their cases,
 * and the second the steps and seconds of the stages that are not planned yet. */
json_t *stages_foresee(const Record *record, Error **err);
Estimate stages_estimate(const Record *record);

/* The cases of the next round, for a "round" event; empty if the run is complete. */
json_t *stages_next(const Record *record, Error **err);
