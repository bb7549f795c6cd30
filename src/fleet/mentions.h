/* Finds the parts that a finding or an error is about, by the identifiers in it: names, PCI addresses and
 * UUIDs. The texts also come from kernels, BMCs and other programs, which name a part in no other way. */
#pragma once

#include "model/parts.h"

/* Of Part, in POOL: those of INVENTORY that TEXT names. What follows ", where " is a sound part to compare
 * with, and does not count. A text that starts with a bridge is about that, and any other is not about its
 * bridges. NULL if INVENTORY is. */
GPtrArray *mentions_of_parts(const char *text, const NodeInventory *inventory, Pool *pool);
