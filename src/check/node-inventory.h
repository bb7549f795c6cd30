/* What a node is made of, as its snapshots show it. */
#pragma once

#include "model/parts.h"
#include "node/snapshot.h"

/* Adds to INVENTORY whatever SNAPSHOT shows and it still lacks. The texts are copied into POOL. */
void node_inventory_read(NodeInventory *inventory, Pool *pool, const Snapshot *snapshot);

/* Adds to INVENTORY, marked as missing, the GPUs, NICs and other cards that it lacks and that SOUND, a
 * healthy node's inventory, has. */
void node_inventory_add_missing(NodeInventory *inventory, Pool *pool, const NodeInventory *sound);
