/* Gathers what a vendor needs to know of each suspect: its parts, its figures beside its peers', the logs
 * that show the fault, and how to repeat the test. */
#pragma once

#include "model/answers.h"

/* Adds to INVENTORY what the snapshots of NODE show. */
typedef void InventoryReader(NodeInventory *inventory, const char *node, void *data);

/* For the suspects of RESULT, which is from result_from_record. It also gives an inventory to their nodes,
 * and to those that a retest took up. READ may be NULL. The logs are chosen, and not read. */
void dossiers_compile(Result *result, InventoryReader *read, void *data);
