/* What the tests of pairs say about nodes, links and racks, and which further tests would say more. */
#pragma once

#include "fleet/delivery.h"
#include "fleet/suspects.h"

/* A test of two nodes that is still needed. */
typedef struct {
    const Case *model; /* a case with the workload and the parameters to use */
    const Node *one, *other;
    int round; /* from 1 */
} Retest;

/* TESTS has the CaseResults of one two-node workload with one choice of parameters. Adds to SUSPECTS and to
 * RESULT's warnings, and appends to RETESTS each Retest that is needed. RESULT owns them. */
void pairs_judge(Result *result, const GPtrArray *tests, Delivery *delivery, Suspects *suspects,
                 GPtrArray *retests);
