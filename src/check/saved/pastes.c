#include "check/saved/pastes.h"

#include "check/health/ports.h"

static const PasteForm *const forms[] = {
    &paste_log,
    &paste_ibstat,
    &paste_lspci,
    NULL,
};

bool paste_starts(const char *line)
{
    for (const PasteForm *const *form = forms; *form; form++)
        if ((*form)->starts(line))
            return true;
    return false;
}

Snapshot *paste_read(const char *text)
{
    Snapshot *snapshot = snapshot_new();
    for (const PasteForm *const *form = forms; *form; form++)
        (*form)->convert(text, snapshot);
    snapshot_sort(snapshot);
    return snapshot;
}

const char *paste_unique_name(Snapshot *snapshot, GHashTable *seen, const char *name)
{
    char *kept = pool_text(snapshot->pool, name);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(seen, kept)) + 1;
    g_hash_table_insert(seen, kept, GUINT_TO_POINTER(count));
    return count == 1 ? kept : pool_printf(snapshot->pool, "%s" REPEAT_MARK "%u", name, count);
}
