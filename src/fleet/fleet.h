/* Turns a record into a result. The judge sees each case by itself. For a suite with `fleet:`, this folder
 * then compares the cases with their peers and names the suspects. */
#pragma once

#include "model/result.h"

/* The result of any run, whether or not it is a fleet's. RECORD must outlive it. */
Result *result_from_record(const Record *record);

/* As result_from_record, but does not decide which nodes are accepted. Appends to RETESTS each Retest that
 * would narrow the suspects down. The result owns them. */
Result *fleet_judge(const Record *record, GPtrArray *retests);
