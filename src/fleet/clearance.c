#include "fleet/clearance.h"

#include "fleet/like.h"
#include "fleet/roster.h"
#include "model/answers.h"
#include "model/checkup.h"

/* Whether something is missing that could concern any node. A broken claim is explained by the suspects. */
static bool run_is_in_doubt(const Result *result)
{
    EACH(const Claim, claim, result->claims)
        if (claim->state > CLAIM_HELD && (claim->state != CLAIM_BROKEN || !result->suspects->len))
            return true;
    return !result->record->ended || result->record->header.partial;
}

static void add_names(GHashTable *names, const GPtrArray *nodes)
{
    EACH(const Node, node, nodes)
        if (node->name)
            g_hash_table_add(names, (void *)node->name);
}

static bool has_any(const GPtrArray *team, GHashTable *names)
{
    EACH(const Node, node, team)
        if (node->name && g_hash_table_contains(names, node->name))
            return true;
    return false;
}

/* The names of the nodes against which something stands. A pair that failed with a node which is to blame
 * says nothing of the other. */
static GHashTable *doubted_nodes(const Result *result, Pool *pool)
{
    GHashTable *doubted = pool_text_table(pool), *blamed = pool_text_table(pool);
    EACH(const Suspect, suspect, result->suspects) {
        add_names(doubted, suspect->nodes);
        if (suspect->kind == SUSPECT_NODE)
            add_names(blamed, suspect->nodes);
    }
    EACH(const CaseResult, each, result->cases)
        if (each->verdict != VERDICT_PASS &&
            !(case_is_pair(each->bench_case) && has_any(each->bench_case->team, blamed)))
            add_names(doubted, each->bench_case->team);
    EACH(const RunFinding, each, result->record->findings)
        EACH(char, name, each->nodes)
            if (each->finding.health == HEALTH_FAIL)
                g_hash_table_add(doubted, name);
    EACH(const Subject, subject, result->record->health ? result->record->health->nodes : NULL)
        if (subject->health >= HEALTH_UNVERIFIED)
            g_hash_table_add(doubted, (void *)subject->name);
    return doubted;
}

/* The names of the nodes that passed WORKLOAD, need not run it, or have no rack to run it in. */
static GHashTable *nodes_through(const Result *result, const Workload *workload, Pool *pool)
{
    GHashTable *through = roster_excused(result, workload, pool);
    EACH(const CaseResult, each, result->cases)
        if (each->bench_case->workload == workload && each->verdict == VERDICT_PASS &&
            (each->bench_case->team->len > 1 || stage_of(workload) < STAGE_PAIRS))
            add_names(through, each->bench_case->team);
    if (!workload->span.by)
        return through;
    const GPtrArray *all = record_later_nodes(result->record, workload);
    GHashTable *racks = pool_text_table(pool), *shared = pool_text_table(pool);
    EACH(const Node, node, all)
        if (node->group && !g_hash_table_add(racks, (void *)node->group))
            g_hash_table_add(shared, (void *)node->group);
    EACH(const Node, node, all)
        if (node->name && !(node->group && g_hash_table_contains(shared, node->group)))
            g_hash_table_add(through, (void *)node->name);
    return through;
}

void clearance_decide(Result *result)
{
    const Suite *suite = result->record->suite;
    json_t *suspects = json_at(suite->fleet.retest, "suspects"), *unused;
    if (!suspects)
        return;
    g_autoptr(Pool) pool = pool_new();
    GHashTable *doubted = doubted_nodes(result, pool);
    GPtrArray *stages = pool_array(pool);
    EACH(const Workload, workload, suite->workloads)
        if (!workload->support)
            g_ptr_array_add(stages, nodes_through(result, workload, pool));
    result->cleared = pool_array(result->pool);
    result->uncleared = pool_array(result->pool);
    bool sure = !run_is_in_doubt(result);
    const char *name;
    json_object_foreach(suspects, name, unused) {
        bool cleared = sure && !g_hash_table_contains(doubted, name);
        EACH(GHashTable, through, stages)
            cleared &= g_hash_table_contains(through, name);
        g_ptr_array_add(cleared ? result->cleared : result->uncleared, (void *)name);
    }
}
