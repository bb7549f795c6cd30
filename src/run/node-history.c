#include "run/node-history.h"

static NodeHistory *history_of(GPtrArray *all, GHashTable *by_name, const Node *node, Pool *pool)
{
    NodeHistory *history = g_hash_table_lookup(by_name, node->name);
    if (!history) {
        g_ptr_array_add(all, history = pool_alloc(pool, sizeof *history));
        g_hash_table_insert(by_name, (void *)node->name, history);
        *history = (NodeHistory){ node, .last_step = -1 };
    }
    return history;
}

static void note_use(NodeHistory *history, const Node *node, const Workload *workload, bool gpus)
{
    if (!history->model || (gpus && !history->gpus)) {
        history->node = node;
        history->model = workload;
    }
    history->gpus |= gpus;
}

GPtrArray *node_histories(const Record *record, Pool *pool)
{
    GPtrArray *all = pool_array(pool);
    GHashTable *by_name = pool_text_table(pool);
    EACH(const Case, bench_case, record->cases)
        EACH(const Node, node, bench_case->team) {
            if (!node->name)
                continue;
            NodeHistory *history = history_of(all, by_name, node, pool);
            note_use(history, node, bench_case->workload, needs_gpu(&bench_case->needs));
            history->barred |= bench_case->barred && bench_case->team->len == 1;
            EACH(const Step, step, bench_case->steps)
                if (!step->ended || step->outcome != OUTCOME_UNSTARTED)
                    history->last_step = MAX(history->last_step, step->id);
        }
    EACH(const Workload, workload, record->suite->workloads) {
        Needs needs = needs_of_workload(workload, pool);
        needs_settle(&needs, record_later_nodes(record, workload));
        EACH(const Node, node, record_later_nodes(record, workload))
            if (node->name)
                note_use(history_of(all, by_name, node, pool), node, workload, needs_gpu(&needs));
    }
    EACH(const Case, each, record->snapshots)
        history_of(all, by_name, &each->node, pool)->taken[each->snapshot->moment] = each;
    return all;
}
