#include "fleet/exclusions.h"

#include "model/answers.h"

static void add_names(GHashTable *names, const GPtrArray *nodes)
{
    EACH(const Node, node, nodes)
        if (node->name)
            g_hash_table_add(names, (void *)node->name);
}

/* An `only_with` workload that could not start does not count: a missing library for an extra test is no
 * reason to leave the node's network untested. */
GHashTable *exclusions_untried(const Result *result)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const CaseResult, each, result->cases) {
        const Case *bench_case = each->bench_case;
        if (stage_of(bench_case->workload) == STAGE_ALONE && (!each->measured || each->standing.starved) &&
            !(bench_case->workload->only_with && bench_case->blocked))
            add_names(names, bench_case->team);
    }
    return names;
}

GHashTable *exclusions_unusable(const Result *result, Stage stage)
{
    GHashTable *names = exclusions_untried(result);
    if (stage != STAGE_PORTS)
        EACH(const Suspect, suspect, result->suspects)
            if (suspect->faults->len ||
                stage_of(((CaseResult *)suspect->evidence->pdata[0])->bench_case->workload) < stage)
                add_names(names, suspect->nodes);
    return names;
}

GHashTable *workload_nodes_meant(const Record *record, const Workload *workload, Pool *pool)
{
    GHashTable *meant = pool_text_table(pool);
    add_names(meant, stage_nodes(record, workload, pool));
    EACH(const Case, bench_case, record->cases)
        if (bench_case->workload == workload)
            add_names(meant, bench_case->team);
    return meant;
}

GHashTable *exclusions_excused(const Result *result, const Workload *workload, Pool *pool)
{
    const Record *record = result->record;
    GHashTable *excused = pool_text_table(pool);
    g_autoptr(Pool) scratch = pool_new();
    if (workload->only_with) {
        GHashTable *meant = workload_nodes_meant(record, workload, scratch);
        EACH(const Case, bench_case, record->cases)
            EACH(const Node, node, bench_case->team)
                if (node->name && !g_hash_table_contains(meant, node->name))
                    g_hash_table_add(excused, (void *)node->name);
    }
    if (!record->suite->fleet.skip_repeats || stage_of(workload) <= STAGE_PAIRS)
        return excused;
    const TeamHistory *history = team_history_new(record, scratch);
    g_autoptr(GHashTable) unusable = exclusions_unusable(result, stage_of(workload));
    EACH(const GPtrArray, team, stage_teams(record, workload, unusable, scratch, NULL))
        if (team_is_new(history, workload, team) && team_repeats(history, workload, team))
            add_names(excused, team);
    return excused;
}
