/* The result of a record. This stands above the judge, which sees each case by itself: for a suite with
 * `fleet:`, it also holds the cases to their peers and names the suspects. */
#pragma once

#include "model/result.h"

/* The result of any run, whether or not it is a fleet's. RECORD must outlive it. */
Result *result_from_record(const Record *record);

/* Does the same but for accepting the nodes, and appends to RETESTS each Retest that would narrow the
 * suspects down. The result owns those. */
Result *fleet_judge(const Record *record, GPtrArray *retests);
