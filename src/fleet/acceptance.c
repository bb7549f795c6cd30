#include "fleet/acceptance.h"

#include "base/text.h"
#include "fleet/exclusions.h"
#include "fleet/like.h"
#include "fleet/part-counts.h"
#include "model/checkup.h"

static int by_name(const void *a, const void *b)
{
    return strverscmp((*(NodeRuling *const *)a)->name, (*(NodeRuling *const *)b)->name);
}

static void add_nodes(Acceptance *acceptance, const Result *result)
{
    const Record *record = result->record;
    Pool *pool = result->pool;
    EACH(const Case, bench_case, record->cases)
        EACH(const Node, node, bench_case->team)
            acceptance_add(acceptance, pool, node);
    EACH(const Workload, workload, record->suite->workloads)
        EACH(const Node, node, record_later_nodes(record, workload))
            acceptance_add(acceptance, pool, node);
    EACH(const Suspect, suspect, result->suspects)
        EACH(const Node, node, suspect->nodes)
            acceptance_add(acceptance, pool, node);
    const char *name;
    json_t *unused;
    json_object_foreach(json_at(record->suite->fleet.retest, "suspects"), name, unused)
        if (!acceptance_find(acceptance, name))
            acceptance_add(acceptance, pool, node_new(pool, name));
    g_ptr_array_sort(acceptance->nodes, by_name);
}

/* Lowers a node's status. Of several reasons for the worst status, the first is kept. */
static void withhold(NodeRuling *ruling, NodeStatus status, const char *why)
{
    if (status <= ruling->status)
        return;
    ruling->status = status;
    ruling->why = why;
}

/* Records evidence against a node. RULING may be NULL. */
static void object(NodeRuling *ruling, Verdict verdict, const char *why)
{
    if (!ruling)
        return;
    ruling->objection = MAX(ruling->objection, verdict);
    withhold(ruling, verdict == VERDICT_FAIL ? NODE_IMPLICATED : NODE_NOT_JUDGED, why);
}

static bool has_suspect(const Acceptance *acceptance, const GPtrArray *team)
{
    EACH(const Node, node, team)
        if (acceptance_find(acceptance, node_title(node))->status == NODE_SUSPECT)
            return true;
    return false;
}

static void gather_objections(Acceptance *acceptance, const Result *result)
{
    Pool *pool = result->pool;
    EACH(const Suspect, suspect, result->suspects) {
        bool own = suspect->kind == SUSPECT_NODE;
        const char *why = own ? suspect->conclusion : suspect_as_reason(suspect, pool);
        EACH(const Node, node, suspect->nodes) {
            NodeRuling *ruling = acceptance_find(acceptance, node_title(node));
            withhold(ruling, own ? NODE_SUSPECT : NODE_IMPLICATED, why);
            ruling->objection = VERDICT_FAIL;
        }
    }
    /* If a pair failed and one of its nodes is a suspect, the failure says nothing about the other node. */
    EACH(const CaseResult, each, result->cases) {
        const Case *bench_case = each->bench_case;
        if (each->verdict == VERDICT_PASS ||
            (case_is_pair(bench_case) && has_suspect(acceptance, bench_case->team)))
            continue;
        const char *why = pool_printf(pool, "%s: %s", bench_case->workload->name,
                                      each->reason ?: verdict_name(each->verdict));
        EACH(const Node, node, bench_case->team)
            object(acceptance_find(acceptance, node_title(node)), each->verdict, why);
    }
    EACH(const RunFinding, each, result->record->findings)
        EACH(const char, name, each->nodes)
            if (each->finding.health == HEALTH_FAIL)
                object(acceptance_find(acceptance, name), VERDICT_FAIL, each->finding.message);
    GHashTable *tested = part_counts_tested(result, pool);
    if (result->record->health)
        EACH(const Subject, subject, result->record->health->nodes)
            EACH(const Finding, finding, part_counts_findings(result, tested, subject))
                if (finding->health == HEALTH_UNVERIFIED)
                    object(acceptance_find(acceptance, subject->name), VERDICT_NOT_JUDGED, finding->message);
}

/* Returns the names of the nodes that passed WORKLOAD or did not need to run it. */
static GHashTable *nodes_that_passed(const Result *result, const Workload *workload, Pool *pool)
{
    GHashTable *through = exclusions_excused(result, workload, pool);
    EACH(const CaseResult, each, result->cases)
        if (each->bench_case->workload == workload && each->verdict == VERDICT_PASS &&
            (each->bench_case->team->len > 1 || stage_of(workload) < STAGE_PAIRS))
            EACH(const Node, node, each->bench_case->team)
                g_hash_table_add(through, (void *)node_title(node));
    return through;
}

/* Returns the names of the nodes that must pass WORKLOAD. If it runs by rack, a node that is alone in its
 * rack is exempt. */
static GHashTable *nodes_due(const Record *record, const Workload *workload, Pool *pool)
{
    GHashTable *due = pool_text_table(pool), *racks = pool_text_table(pool), *shared = pool_text_table(pool);
    EACH(const Case, bench_case, record->cases)
        if (bench_case->workload == workload)
            EACH(const Node, node, bench_case->team)
                g_hash_table_add(due, (void *)node_title(node));
    const GPtrArray *all = stage_nodes(record, workload, pool);
    EACH(const Node, node, all)
        if (node->group && !g_hash_table_add(racks, (void *)node->group))
            g_hash_table_add(shared, (void *)node->group);
    EACH(const Node, node, all)
        if (!workload->span.by || (node->group && g_hash_table_contains(shared, node->group)))
            g_hash_table_add(due, (void *)node->name);
    return due;
}

static void tally_stages(Acceptance *acceptance, const Result *result)
{
    EACH(const Workload, workload, result->record->suite->workloads) {
        g_autoptr(Pool) pool = pool_new();
        GHashTable *due = nodes_due(result->record, workload, pool),
                   *through = nodes_that_passed(result, workload, pool);
        EACH(NodeRuling, ruling, acceptance->nodes)
            if (g_hash_table_contains(due, ruling->name))
                g_ptr_array_add(g_hash_table_contains(through, ruling->name) ? ruling->passed : ruling->owed,
                                (void *)workload->name);
    }
}

const char *acceptance_why_owed(const GPtrArray *owed, Pool *pool)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH(const char, name, owed)
        g_string_append_printf(text, "%s%s",
                               !name_index                  ? ""
                               : name_index + 1 < owed->len ? ", "
                                                            : " and ",
                               name);
    return pool_printf(pool, "it has yet to pass %s", owed->len ? text->str : "any workload");
}

/* Returns a problem with the run as a whole, which keeps every node from being accepted, or NULL. */
static const char *doubt_of_run(const Result *result)
{
    const Record *record = result->record;
    if (!record->ended)
        return "the run is unfinished";
    EACH(const Claim, claim, result->claims)
        if (claim->state > CLAIM_HELD && !claim->of_nodes)
            return claim->text;
    if (record->header.partial)
        return pool_printf(result->pool, "--only left out %s", record->header.left_out ?: "some workloads");
    const char *lost = json_text_at(record->suite->fleet.retest, LEFT_OUT_SINCE);
    return lost ? pool_printf(result->pool, "in an earlier retest, --only left out %s", lost) : NULL;
}

/* Returns the reason for the verdict if it is not a pass although every node is accepted. A report must never
 * show that combination. */
static const char *unexplained_verdict(const Acceptance *acceptance, const Result *result)
{
    const Claim *decisive;
    if (claims_verdict(result->all_claims, &decisive) == VERDICT_PASS ||
        acceptance_count(acceptance, NODE_ACCEPTED) < acceptance_total(acceptance))
        return NULL;
    return decisive ? decisive->text : "nothing was shown";
}

static void withhold_all(Acceptance *acceptance, const char *doubt)
{
    acceptance->doubt = acceptance->doubt ?: doubt;
    if (doubt)
        EACH(NodeRuling, ruling, acceptance->nodes)
            withhold(ruling, NODE_NOT_JUDGED, doubt);
}

static void clear_suspects(Result *result, json_t *suspects)
{
    result->cleared = pool_array(result->pool);
    result->uncleared = pool_array(result->pool);
    const char *name;
    json_t *unused;
    json_object_foreach(suspects, name, unused)
        g_ptr_array_add(acceptance_find(result->acceptance, name)->status == NODE_ACCEPTED
                            ? result->cleared
                            : result->uncleared,
                        (void *)name);
}

void acceptance_decide(Result *result)
{
    const Suite *suite = result->record->suite;
    const json_t *retest = suite->fleet.retest;
    Acceptance *acceptance = result->acceptance = acceptance_new(result->pool);
    add_nodes(acceptance, result);
    gather_objections(acceptance, result);
    tally_stages(acceptance, result);
    withhold_all(acceptance, doubt_of_run(result));
    EACH(NodeRuling, ruling, acceptance->nodes) {
        if (ruling->owed->len || !ruling->passed->len)
            withhold(ruling, NODE_NOT_JUDGED, acceptance_why_owed(ruling->owed, result->pool));
        if (!retest || ruling->objection || fleet_retests_node(&suite->fleet, ruling->name) ||
            json_object_get(json_at(retest, "others"), ruling->name))
            g_ptr_array_add(acceptance->counted, ruling);
    }
    if (suite->require.nodes > (long)acceptance->nodes->len)
        acceptance->absent = (guint)MIN(suite->require.nodes - acceptance->nodes->len, G_MAXINT);
    withhold_all(acceptance, unexplained_verdict(acceptance, result));
    if (json_at(retest, "suspects"))
        clear_suspects(result, json_at(retest, "suspects"));
    /* A suspect may be cleared of its fault, but it is not accepted without the workloads that --only left
     * out of the first run. */
    if (json_text_at(retest, LEFT_OUT_AT_FIRST))
        withhold_all(acceptance, pool_printf(result->pool, "in the first run, --only left out %s",
                                             json_text_at(retest, LEFT_OUT_AT_FIRST)));
}
