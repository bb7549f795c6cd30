/* What a node is made of, as its snapshots show it. */
#pragma once

#include "model/parts.h"
#include "node/snapshot.h"

/* Adds to INVENTORY whatever SNAPSHOT shows and it still lacks. The texts are copied into POOL. */
void node_inventory_read(NodeInventory *inventory, Pool *pool, const Snapshot *snapshot);

/* Adds as missing the GPUs, NICs and other cards that the inventory of a SOUND node has, and it has not. */
void node_inventory_add_missing(NodeInventory *inventory, Pool *pool, const NodeInventory *sound);
