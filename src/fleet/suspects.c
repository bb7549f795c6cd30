#include "fleet/suspects.h"

#include "base/text.h"

struct Suspects {
    Result *result;
    GHashTable *by_name; /* keyed by kind and name */
    GHashTable *members; /* which nodes and evidence each has; a fabric may have thousands */
    Pool *pool;
};

Suspects *suspects_new(Result *result, Pool *pool)
{
    Suspects *suspects = pool_alloc(pool, sizeof *suspects);
    *suspects = (Suspects){ result, pool_text_table(pool), pool_text_table(pool), pool };
    return suspects;
}

Suspect *suspects_find(const Suspects *suspects, SuspectKind kind, const char *name)
{
    g_autofree char *key = g_strdup_printf("%d %s", kind, name);
    return g_hash_table_lookup(suspects->by_name, key);
}

Suspect *suspects_accuse(Suspects *suspects, SuspectKind kind, const char *name, const char *conclusion,
                         CaseResult *evidence)
{
    Suspect *suspect = suspects_find(suspects, kind, name);
    if (!suspect) {
        Pool *pool = suspects->result->pool;
        suspect = pool_alloc(pool, sizeof *suspect);
        *suspect = (Suspect){
            kind, pool_text(pool, name), conclusion, pool_array(pool), pool_array(pool), pool_array(pool)
        };
        g_hash_table_insert(suspects->by_name, pool_printf(suspects->pool, "%d %s", kind, name), suspect);
        g_ptr_array_add(suspects->result->suspects, suspect);
    }
    if (!evidence)
        return suspect;
    if (g_hash_table_add(suspects->members, pool_printf(suspects->pool, "%p case %d", (void *)suspect,
                                                        evidence->bench_case->index)))
        g_ptr_array_add(suspect->evidence, evidence);
    if (evidence->standing.complaint && evidence->verdict != VERDICT_FAIL)
        case_claim(evidence,
                   (Claim){ ABOUT_SPEED, CLAIM_BROKEN, evidence->standing.complaint, "see the suspects" });
    return suspect;
}

void suspects_include(Suspects *suspects, Suspect *suspect, const Node *node)
{
    if (g_hash_table_add(suspects->members,
                         pool_printf(suspects->pool, "%p node %s", (void *)suspect, node->name ?: "")))
        g_ptr_array_add(suspect->nodes, (void *)node);
}

void suspects_accuse_odd_node(Suspects *suspects, const Node *node, const char *oddity, CaseResult *evidence)
{
    Standing *standing = &evidence->standing;
    standing->complaint = pool_printf(evidence->pool, "%s%s%s", oddity, standing->complaint ? "; " : "",
                                      standing->complaint ?: "");
    case_claim(evidence, (Claim){ ABOUT_HARDWARE, CLAIM_BROKEN, standing->complaint, "see the suspects" });
    Suspect *suspect = suspects_accuse(suspects, SUSPECT_NODE, node->name,
                                       "it differs from the rest of its delivery: look for a part that is "
                                       "lost or switched off, or leave it out with `seatrial run --nodes`",
                                       evidence);
    suspects_include(suspects, suspect, node);
}

void suspects_accuse_for_transport(Suspects *suspects, CaseResult *each)
{
    EACH(const TransportFault, fault, each->transport_faults)
        suspects_include(
            suspects,
            suspects_accuse(suspects, SUSPECT_NODE, fault->node->name ?: "?", fault->conclusion, each),
            fault->node);
    if (each->transport_faults->len == 0)
        each->standing.repeats_reason = !g_hash_table_add(suspects->members, (void *)each->reason);
}

void suspects_accuse_team(Suspects *suspects, CaseResult *each)
{
    const Case *bench_case = each->bench_case;
    const char *switches = "no single node or pair explains it: look at the switches that join its nodes";
    Suspect *suspect = bench_case->team->len == 1
                           ? suspects_accuse(suspects, SUSPECT_NODE, bench_case->node.name ?: "?",
                                             "it falls short by itself", each)
                       : bench_case->workload->span.by && bench_case->node.group
                           ? suspects_accuse(suspects, SUSPECT_RACK, bench_case->node.group, switches, each)
                           : suspects_accuse(suspects, SUSPECT_FABRIC, bench_case->label, switches, each);
    EACH(const Node, node, bench_case->team)
        suspects_include(suspects, suspect, node);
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
