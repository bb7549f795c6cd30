#include "fleet/fleet.h"

#include "fleet/pairs.h"
#include "fleet/peers.h"
#include "judge/judge.h"

#include <math.h>

static bool is_pair(const Case *bench_case)
{
    return bench_case->workload->span.nodes == 2 && bench_case->team->len == 2;
}

/* Returns an array of arrays of CaseResult: the tests of pairs, grouped by workload and parameters. A retest
 * is in the group of the test that it follows up. */
static GPtrArray *group_pairs(const Result *result, Pool *pool)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *groups = pool_array(pool);
    EACH(CaseResult, each, result->cases) {
        if (!is_pair(each->bench_case))
            continue;
        json_auto_t *params = case_like_params(each->bench_case);
        g_autofree char *text = json_format(params, STYLE_SORTED),
                        *name = g_strconcat(each->bench_case->workload->name, text, NULL);
        GPtrArray *group = g_hash_table_lookup(by_name, name);
        if (!group) {
            g_ptr_array_add(groups, group = pool_array(pool));
            g_hash_table_insert(by_name, pool_text(pool, name), group);
        }
        g_ptr_array_add(group, each);
    }
    return groups;
}

static void name_suspects(Result *result, GPtrArray *retests)
{
    g_autoptr(Pool) pool = pool_new();
    Suspects *suspects = suspects_new(result, pool);
    EACH(CaseResult, each, result->cases)
        if (each->standing.complaint && !is_pair(each->bench_case))
            suspects_accuse_team(suspects, each);
    EACH(const GPtrArray, tests, group_pairs(result, pool))
        pairs_judge(result, tests, suspects, retests);
    suspects_sort(suspects);
}

/* Warns of the faults that this run could not have found. */
static void warn_of_blind_spots(Result *result)
{
    const Record *record = result->record;
    g_autoptr(GHashTable) planned = g_hash_table_new(NULL, NULL), warned = g_hash_table_new(NULL, NULL);
    bool gated = false;
    EACH(const CaseResult, each, result->cases) {
        g_hash_table_add(planned, (void *)each->bench_case->workload);
        const Peers *lonely = NULL;
        /* A case that spans the whole fleet can never have peers, so that is not worth a warning. */
        bool held = each->bench_case->workload->span.nodes < 0;
        EACH(const MetricResult, metric, each->metrics) {
            gated |= metric->gated;
            held |= metric->gated || (metric->peers && !isnan(metric->peers->limit));
            lonely = lonely ? lonely : metric->peers;
        }
        if (!held && lonely && g_hash_table_add(warned, (void *)lonely))
            result_warn(result, WARN_FLEET,
                        "%s has neither a gate nor enough peers, so its speed is not judged",
                        each->bench_case->label);
    }
    if (!gated && result->peers->len)
        result_warn(result, WARN_FLEET,
                    "no metric has a gate (min or max), so a fleet that is slow throughout would pass");
    if (!record->ended || result->suspects->len)
        return;
    EACH(const Workload, workload, record->suite->workloads)
        if (workload->span.by && !g_hash_table_contains(planned, workload))
            result_warn(result, WARN_FLEET,
                        "%s was not run, since no two usable nodes share a known topology label; "
                        "fleet.topology names one",
                        workload->name);
}

Result *fleet_judge(const Record *record, GPtrArray *retests)
{
    Result *result = judge_cases(record);
    if (record->suite->fleet.enabled) {
        peers_judge(result);
        name_suspects(result, retests);
        warn_of_blind_spots(result);
        if (!record->ended)
            result_claim(result, (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN,
                                          "the run is unfinished, and may lack whole stages" });
    }
    judge_conclude(result);
    return result;
}

Result *result_from_record(const Record *record)
{
    g_autoptr(GPtrArray) retests = g_ptr_array_new();
    return fleet_judge(record, retests);
}
