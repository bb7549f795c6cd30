#include "fleet/mentions.h"

#include "base/text.h"

static bool is_in_a_word(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* A disk is also known by its partitions: sda1, nvme0n1p2. */
static const char *skip_partition(const char *name, const char *end)
{
    const char *number = !g_ascii_isdigit(name[strlen(name) - 1]) ? end : *end == 'p' ? end + 1 : NULL;
    return number && g_ascii_isdigit(*number) ? number + strspn(number, G_CSET_DIGITS) : end;
}

static bool has_name(const char *text, PartKind kind, const char *name)
{
    if (!name)
        return false;
    for (const char *at = text; (at = strstr(at, name)); at++) {
        const char *end = kind == PART_DISK ? skip_partition(name, at + strlen(name)) : at + strlen(name);
        bool starts = at == text || (kind == PART_MOUNT ? at[-1] == ' ' : !is_in_a_word(at[-1])),
             ends = kind == PART_MOUNT ? !*end || *end == ' ' : !is_in_a_word(*end);
        if (starts && ends)
            return true;
    }
    return false;
}

/* Finds the PCI ADDRESS in TEXT, which must be in lower case, or returns NULL. It allows for an Xid message,
 * which leaves out the function, and for a driver that pads the domain. */
static const char *find_address(const char *text, const char *address)
{
    const char *dot = address ? strrchr(address, '.') : NULL;
    if (!dot || dot == address)
        return NULL;
    g_autofree char *slot = g_strndup(address, (size_t)(dot - address));
    for (const char *at = text; (at = strstr(at, slot)); at++) {
        const char *end = at + strlen(slot);
        if (g_str_has_prefix(end, *end == '.' && g_ascii_isdigit(end[1]) ? dot : "") && !is_in_a_word(*end))
            return at;
    }
    return NULL;
}

static char *without_comparison(const char *text)
{
    const char *start = strstr(text, ", where ");
    return start ? g_strdup_printf("%.*s%s", (int)(start - text), text, strchrnul(start, ';'))
                 : g_strdup(text);
}

/* Whether PART is a sensor whose name matched only as the start of another sensor's name in FOUND. */
static bool is_overshadowed(const Part *part, const GPtrArray *found)
{
    EACH(const Part, other, found)
        if (other != part && part->kind == PART_SENSOR && other->kind == PART_SENSOR &&
            g_str_has_prefix(other->name, part->name))
            return true;
    return false;
}

GPtrArray *mentions_of_parts(const char *text, const NodeInventory *inventory, Pool *pool)
{
    if (!inventory)
        return NULL;
    g_autofree char *own = without_comparison(text), *lower = g_ascii_strdown(own, -1);
    GPtrArray *found = pool_array(pool), *kept = pool_array(pool);
    const Part *first = NULL;
    const char *earliest = NULL;
    bool gpu_placed = false;
    EACH(Part, part, inventory->parts) {
        const char *at = find_address(lower, part->address);
        if (at && (!earliest || at < earliest)) {
            earliest = at;
            first = part;
        }
        if (at || has_name(own, part->kind, part->uuid)) {
            g_ptr_array_add(found, part);
            gpu_placed |= part->kind == PART_GPU;
        }
    }
    /* The numbers of GPUs shift when one is lost, so an address or a UUID overrules them. */
    EACH(Part, part, inventory->parts)
        if (!(part->kind == PART_GPU && gpu_placed) && !g_ptr_array_find(found, part, NULL) &&
            (has_name(own, part->kind, part->name) || has_name(own, part->kind, part->alias)))
            g_ptr_array_add(found, part);
    bool of_bridge = first && first->kind == PART_PCI && !first->missing;
    EACH(Part, part, found)
        if ((of_bridge ? part == first : part->kind != PART_PCI || part->missing) &&
            !is_overshadowed(part, found))
            g_ptr_array_add(kept, part);
    return kept;
}
