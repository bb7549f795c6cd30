#include "model/parts.h"

#include "base/text.h"

#include <math.h>

enum { LONGEST_TEXT = 200 };

const char *part_kind_name(PartKind kind)
{
    static const char *const names[] = { "gpu",  "nic",   "path",   "rail", "cpu",  "dimm",
                                         "disk", "mount", "sensor", "pci",  "other" };
    G_STATIC_ASSERT(G_N_ELEMENTS(names) == PART_OTHER + 1);
    return names[kind];
}

NodeInventory *node_inventory_new(Pool *pool)
{
    NodeInventory *inventory = pool_alloc(pool, sizeof *inventory);
    *inventory = (NodeInventory){ .cpus = NAN, .memory = NAN, .parts = pool_array(pool) };
    return inventory;
}

Part *node_inventory_add(NodeInventory *inventory, Pool *pool, Part part)
{
    Part *kept = pool_alloc(pool, sizeof *kept);
    *kept = part;
    const char **texts[] = { &kept->name,    &kept->alias, &kept->model, &kept->firmware,
                             &kept->address, &kept->uuid,  &kept->serial };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        char *text = *texts[i] ? pool_keep(pool, text_excerpt(*texts[i], LONGEST_TEXT), g_free) : NULL;
        *texts[i] = text && *g_strstrip(text) ? text : NULL;
    }
    kept->name = kept->name ?: "?";
    g_ptr_array_add(inventory->parts, kept);
    return kept;
}

Part *node_inventory_find(const NodeInventory *inventory, PartKind kind, const char *id)
{
    if (!inventory || !id)
        return NULL;
    EACH(Part, part, inventory->parts)
        if (part->kind == kind && (text_is(part->name, id) || text_is(part->alias, id) ||
                                   text_is(part->address, id) || text_is(part->uuid, id)))
            return part;
    return NULL;
}

/* Numbers and names shift when a part is lost, and addresses do not. */
Part *node_inventory_in_place_of(const NodeInventory *inventory, const Part *part)
{
    Part *there = node_inventory_find(inventory, part->kind, part->address),
         *named = node_inventory_find(inventory, part->kind, part->name);
    return there ?: named && !(named->address && part->address) ? named : NULL;
}
