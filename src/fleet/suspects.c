#include "fleet/suspects.h"

#include "base/text.h"

struct Suspects {
    Result *result;
    GHashTable *by_name; /* keyed by kind and name */
};

Suspects *suspects_new(Result *result, Pool *pool)
{
    Suspects *suspects = pool_alloc(pool, sizeof *suspects);
    *suspects = (Suspects){ result, pool_keep(pool, g_hash_table_new(g_str_hash, g_str_equal),
                                              (GDestroyNotify)g_hash_table_unref) };
    return suspects;
}

Suspect *suspects_accuse(Suspects *suspects, SuspectKind kind, const char *name, const char *conclusion,
                         CaseResult *evidence)
{
    g_autofree char *key = g_strdup_printf("%d %s", kind, name);
    Suspect *suspect = g_hash_table_lookup(suspects->by_name, key);
    if (!suspect) {
        Pool *pool = suspects->result->pool;
        suspect = pool_alloc(pool, sizeof *suspect);
        *suspect = (Suspect){ kind, pool_text(pool, name), conclusion, pool_array(pool), pool_array(pool) };
        g_hash_table_insert(suspects->by_name, pool_text(pool, key), suspect);
        g_ptr_array_add(suspects->result->suspects, suspect);
    }
    if (!g_ptr_array_find(suspect->evidence, evidence, NULL))
        g_ptr_array_add(suspect->evidence, evidence);
    if (evidence->standing.complaint)
        case_claim(evidence,
                   (Claim){ ABOUT_SPEED, CLAIM_BROKEN, evidence->standing.complaint, "see the suspects" });
    return suspect;
}

void suspect_include(Suspect *suspect, const Node *node)
{
    EACH(const Node, there, suspect->nodes)
        if (text_is(there->name, node->name))
            return;
    g_ptr_array_add(suspect->nodes, (void *)node);
}

void suspects_accuse_team(Suspects *suspects, CaseResult *each)
{
    const Case *bench_case = each->bench_case;
    if (bench_case->team->len == 1) {
        suspect_include(suspects_accuse(suspects, SUSPECT_NODE,
                                        bench_case->node.name ? bench_case->node.name : "?",
                                        "it falls short by itself", each),
                        &bench_case->node);
        return;
    }
    bool rack = bench_case->workload->span.by && bench_case->node.group;
    Suspect *suspect = suspects_accuse(
        suspects, rack ? SUSPECT_RACK : SUSPECT_FABRIC, rack ? bench_case->node.group : bench_case->label,
        "no single node or pair explains it: look at the switches that join its nodes", each);
    /* A new suspect cannot have any of the nodes yet, which spares a search among thousands for each. */
    bool fresh = suspect->nodes->len == 0;
    EACH(const Node, node, bench_case->team)
        if (fresh)
            g_ptr_array_add(suspect->nodes, (void *)node);
        else
            suspect_include(suspect, node);
}

static int by_kind_and_name(const void *a, const void *b)
{
    const Suspect *one = *(Suspect *const *)a, *other = *(Suspect *const *)b;
    return one->kind != other->kind ? (int)one->kind - (int)other->kind : strverscmp(one->name, other->name);
}

void suspects_sort(Suspects *suspects)
{
    g_ptr_array_sort(suspects->result->suspects, by_kind_and_name);
}
