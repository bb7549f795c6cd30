/* How much of a run is still to do. */
#pragma once

#include "model/record.h"

typedef struct {
    long done, total; /* steps; the total grows while a case is not yet precise */
    double seconds;   /* still to go, or NaN if unknown */
} Estimate;

/* Covers only the cases that have been planned. */
Estimate plan_estimate(const Record *record);

/* Adds the steps of a team of SIZE nodes that is not planned yet, in a stage that has NODES nodes. Their time
 * is added only if the suite states it. */
void estimate_add_team(Estimate *estimate, const Suite *suite, const Workload *workload, guint size,
                       guint nodes);
