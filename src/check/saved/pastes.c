#include "check/saved/pastes.h"

#include "check/health/ports.h"

enum { MOST_NOTES = 10 }; /* the most findings of each health */

Paste *paste_new(Cluster *cluster, const char *name, bool launched)
{
    Paste *paste = g_new(Paste, 1);
    *paste = (Paste){ pool_text(cluster->pool, name),
                      launched,
                      cluster,
                      .reports = g_ptr_array_new(),
                      .tables = g_ptr_array_new(),
                      .findings = g_ptr_array_new() };
    return paste;
}

void paste_drop_texts(Paste *paste)
{
    GString **texts[] = { &paste->nvlinks, &paste->rdma, &paste->pci, &paste->log };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (*texts[i])
            g_string_free(g_steal_pointer(texts[i]), TRUE);
}

void paste_free(Paste *paste)
{
    paste_drop_texts(paste);
    g_clear_pointer(&paste->error, error_free);
    g_ptr_array_unref(paste->reports);
    g_ptr_array_unref(paste->tables);
    g_ptr_array_unref(paste->findings);
    g_free(paste);
}

void paste_keep(GString **kept, const char *text)
{
    *kept = *kept ? g_string_append(g_string_append_c(*kept, '\n'), text) : g_string_new(text);
}

void paste_note(Paste *paste, Health health, const char *hint, const char *format, ...)
{
    g_autofree char *said = FORMAT_ARGUMENTS(format);
    /* A launched host's findings leave out the line number, so that those of like nodes are identical and can
     * be merged. */
    g_autofree char *message = paste->launched ? g_strdup(said)
                               : paste->line   ? g_strdup_printf("%s:%ld: %s", paste->file, paste->line, said)
                                               : g_strdup_printf("%s: %s", paste->file, said);
    guint alike = 0;
    EACH(const Finding, finding, paste->findings) {
        alike += finding->health == health;
        if (alike == MOST_NOTES || text_is(finding->message, message))
            return;
    }
    findings_add(paste->findings, paste->cluster->pool, LAYER_ACCESS, health, "%s", message)->hint = hint;
}

const char *paste_unique_name(Snapshot *snapshot, GHashTable *seen, const char *name)
{
    char *kept = pool_text(snapshot->pool, name);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(seen, kept)) + 1;
    g_hash_table_insert(seen, kept, GUINT_TO_POINTER(count));
    return count == 1 ? kept : pool_printf(snapshot->pool, "%s" REPEAT_MARK "%u", name, count);
}
