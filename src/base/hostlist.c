#include "base/hostlist.h"

#include "base/text.h"

typedef struct {
    GPtrArray *names;
    GHashTable *seen;
    int count; /* names so far, including repeats, so that the work is bounded */
    Pool *pool;
} Expansion;

static bool add_name(Expansion *expansion, const char *name, Error **err)
{
    if (++expansion->count > HOSTLIST_MOST_NAMES)
        return error_set(err, "it has more than %d names", HOSTLIST_MOST_NAMES);
    if (!g_hash_table_contains(expansion->seen, name)) {
        char *kept = pool_text(expansion->pool, name);
        g_hash_table_add(expansion->seen, kept);
        g_ptr_array_add(expansion->names, kept);
    }
    return true;
}

/* Adds each name that starts with STEM and goes on as PATTERN. */
// NOLINTNEXTLINE(misc-no-recursion): once for each bracket in a name of bounded length
static bool expand(Expansion *expansion, const char *stem, const char *pattern, Error **err)
{
    size_t plain = strcspn(pattern, "[]");
    if (strlen(stem) + plain > HOSTLIST_LONGEST_NAME)
        return error_set(err, "a name is longer than %d bytes", HOSTLIST_LONGEST_NAME);
    g_autofree char *start = g_strdup_printf("%s%.*s", stem, (int)plain, pattern);
    const char *at = pattern + plain;
    if (!*at)
        return add_name(expansion, start, err);
    const char *close = strchr(at, ']');
    if (!close || close == at)
        return error_set(err, "its brackets do not match");
    for (char *end; at < close; at = end) {
        const char *digits = at + 1;
        end = (char *)digits;
        guint64 first = g_ascii_isdigit(*digits) ? g_ascii_strtoull(digits, &end, 10) : 0, last = first;
        int width = (int)MIN(end - digits, HOSTLIST_LONGEST_NAME + 1);
        if (*end == '-' && g_ascii_isdigit(end[1]))
            last = g_ascii_strtoull(end + 1, &end, 10);
        if (!width || last < first || last > G_MAXINT || (*end != ',' && end != close))
            return error_set(err, "brackets hold only numbers and rising ranges");
        for (guint64 number = first; number <= last; number++) {
            g_autofree char *longer = g_strdup_printf("%s%0*d", start, width, (int)number);
            if (!expand(expansion, longer, close + 1, err))
                return false;
        }
    }
    return true;
}

static bool expand_items(Expansion *expansion, const char *text, Error **err)
{
    for (const char *item = text, *end; *item; item = end + (*end != '\0')) {
        bool inside = false;
        for (end = item; *end && (inside || (*end != ',' && !g_ascii_isspace(*end))); end++)
            inside = *end == '[' || (inside && *end != ']');
        g_autofree char *pattern = g_strndup(item, (size_t)(end - item));
        if (*pattern && !expand(expansion, "", pattern, err))
            return false;
    }
    return expansion->names->len || error_set(err, "it is empty");
}

GPtrArray *hostlist_expand(const char *text, Pool *pool, Error **err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    Expansion expansion = { .names = pool_array(pool), .seen = seen, .pool = pool };
    if (expand_items(&expansion, text, err))
        return expansion.names;
    g_autofree char *shown = text_excerpt(text, 200);
    error_prefix(err, "'%s' is not a list of nodes", shown);
    error_hint(err, "write it as for sbatch --nodelist, such as gpu[01-04,07]");
    return NULL;
}
