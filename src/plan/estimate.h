/* How much of a run is still to do. */
#pragma once

#include "model/record.h"

typedef struct {
    long done, total; /* steps; the total grows while a case is not yet precise */
    double seconds;   /* still to go; NaN if nothing tells */
} Estimate;

/* Of the cases that have been planned. */
Estimate plan_estimate(const Record *record);

/* Adds the cases of one team of SIZE nodes that is yet to be planned, in a stage of so many NODES. Its time
 * counts only if the suite tells it. */
void estimate_add_team(Estimate *estimate, const Suite *suite, const Workload *workload, guint size,
                       guint nodes);
