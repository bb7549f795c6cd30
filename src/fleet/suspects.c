/* From each case's standing to a list of what to send back. */
#include "base/text.h"
#include "fleet/pairs.h"
#include "judge/judge.h"
#include "judge/studies.h"

#include <math.h>

Suspect *fleet_accuse(Result *result, SuspectKind kind, const char *name, const char *conclusion,
                      CaseResult *evidence)
{
    g_autofree char *key = g_strdup_printf("%d %s", kind, name);
    Suspect *suspect = g_hash_table_lookup(result->suspects_by_name, key);
    if (!suspect) {
        Pool *pool = result->pool;
        suspect = pool_alloc(pool, sizeof *suspect);
        *suspect = (Suspect){ kind, pool_text(pool, name), conclusion, pool_array(pool), pool_array(pool) };
        g_hash_table_insert(result->suspects_by_name, pool_text(pool, key), suspect);
        g_ptr_array_add(result->suspects, suspect);
    }
    if (!g_ptr_array_find(suspect->evidence, evidence, NULL))
        g_ptr_array_add(suspect->evidence, evidence);
    if (evidence->standing.complaint)
        case_decide(evidence, VERDICT_FAIL, evidence->standing.complaint, "see the suspects");
    return suspect;
}

void suspect_include(Suspect *suspect, const Node *node)
{
    EACH(const Node, there, suspect->nodes)
        if (text_is(there->name, node->name))
            return;
    g_ptr_array_add(suspect->nodes, (void *)node);
}

static void accuse_team(Result *result, CaseResult *each)
{
    const Case *bench_case = each->bench_case;
    if (bench_case->team->len == 1) {
        suspect_include(fleet_accuse(result, SUSPECT_NODE,
                                     bench_case->node.name ? bench_case->node.name : "?",
                                     "it falls short by itself", each),
                        &bench_case->node);
        return;
    }
    bool rack = bench_case->workload->span.by && bench_case->node.group;
    Suspect *suspect = fleet_accuse(
        result, rack ? SUSPECT_RACK : SUSPECT_FABRIC, rack ? bench_case->node.group : bench_case->label,
        "no single node or pair explains it: look at the switches that join its nodes", each);
    bool fresh = suspect->nodes->len == 0; /* which spares a search among thousands */
    EACH(const Node, node, bench_case->team)
        if (fresh)
            g_ptr_array_add(suspect->nodes, (void *)node);
        else
            suspect_include(suspect, node);
}

static void warn_of_blind_spots(Result *result)
{
    const Record *record = result->record;
    g_autoptr(GHashTable) planned = g_hash_table_new(NULL, NULL), warned = g_hash_table_new(NULL, NULL);
    bool gated = false;
    EACH(const CaseResult, each, result->cases) {
        g_hash_table_add(planned, (void *)each->bench_case->workload);
        const Peers *lonely = NULL;
        bool held = each->bench_case->workload->span.nodes < 0; /* all the nodes have no peers by nature */
        EACH(const MetricResult, metric, each->metrics) {
            gated |= metric->gated;
            held |= metric->gated || (metric->peers && !isnan(metric->peers->limit));
            lonely = lonely ? lonely : metric->peers;
        }
        if (!held && lonely && g_hash_table_add(warned, (void *)lonely))
            result_warn(result, "%s has neither a gate nor enough peers, so its speed is not judged",
                        each->bench_case->label);
    }
    if (!gated && result->peers->len)
        result_warn(result,
                    "no metric has a gate (min or max), so a fleet that is slow throughout would pass");
    EACH(const Workload, workload, record->ended && !result->suspects->len ? record->suite->workloads : NULL)
        if (workload->span.by && !g_hash_table_contains(planned, workload))
            result_warn(result,
                        "%s was not run, since no two usable nodes share a known topology label; "
                        "fleet.topology names one",
                        workload->name);
}

static int by_kind_and_name(const void *a, const void *b)
{
    const Suspect *one = *(Suspect *const *)a, *other = *(Suspect *const *)b;
    return one->kind != other->kind ? (int)one->kind - (int)other->kind : strverscmp(one->name, other->name);
}

void judge_fleet(Result *result)
{
    if (!result->record->suite->fleet.enabled)
        return;
    judge_peers(result);
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *series = pool_array(pool);
    result->suspects_by_name = pool_keep(result->pool, g_hash_table_new(g_str_hash, g_str_equal),
                                         (GDestroyNotify)g_hash_table_unref);
    EACH(CaseResult, each, result->cases) {
        const Case *bench_case = each->bench_case;
        if (bench_case->workload->span.nodes != 2 || bench_case->team->len != 2) {
            if (each->standing.complaint)
                accuse_team(result, each);
            continue;
        }
        json_auto_t *params = json_copy(bench_case->params);
        json_object_del(params, PARAM_RETEST);
        g_autofree char *text = json_format(params, STYLE_SORTED),
                        *name = g_strconcat(bench_case->workload->name, text, NULL);
        if (!g_hash_table_contains(by_name, name)) {
            g_ptr_array_add(series, pool_array(pool));
            g_hash_table_insert(by_name, pool_text(pool, name), series->pdata[series->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(by_name, name), each);
    }
    EACH(const GPtrArray, tests, series)
        judge_pairs(result, tests);
    g_ptr_array_sort(result->suspects, by_kind_and_name);
    warn_of_blind_spots(result);
    if (!result->record->ended) /* whole stages may be missing */
        result->verdict = MAX(result->verdict, VERDICT_NOT_JUDGED);
}
