/* Gathers what a vendor needs to know of each suspect: its parts, its figures beside its peers', the logs
 * that show the fault, and how to repeat the test. */
#pragma once

#include "model/answers.h"

/* Adds to INVENTORY what the snapshots of NODE show. */
typedef void InventoryReader(NodeInventory *inventory, const char *node, void *data);

/* Fills in the details of the suspects of RESULT, which comes from result_from_record. Their nodes, and the
 * nodes being retested, also get an inventory. READ may be NULL. The logs are only chosen here, not read. */
void suspect_details_fill(Result *result, InventoryReader *read, void *data);
