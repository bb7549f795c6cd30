/* Finds the parts that a finding or an error is about, by the names, PCI addresses and UUIDs in its text. The
 * text has to be searched because it may come from a kernel, a BMC or another program. */
#pragma once

#include "model/parts.h"

/* Returns an array, in POOL, of the Parts of INVENTORY that TEXT names, or NULL if INVENTORY is NULL. A part
 * after ", where " is a healthy one given for comparison, and does not count. A bridge counts only if it has
 * the first address in TEXT, and then no other part does. */
GPtrArray *mentions_of_parts(const char *text, const NodeInventory *inventory, Pool *pool);
