#include "judge/score.h"

#include "judge/stats.h"
#include "model/answers.h"

/* A workload's weight is shared among its cases and its metrics, so that adding either does not
 * make it count for more. */
static Interval compute_score(const Result *result)
{
    g_autoptr(GHashTable) cases = g_hash_table_new(NULL, NULL);
    EACH(const CaseResult, each, result->cases) {
        if (!case_is_scored(each->bench_case))
            continue;
        if (!each->measured)
            return interval_unknown;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(cases, each->bench_case->workload));
        g_hash_table_insert(cases, (void *)each->bench_case->workload, GUINT_TO_POINTER(count + 1));
    }
    Blend blend = { 0 };
    EACH(const CaseResult, each, result->cases) {
        const Workload *workload = each->bench_case->workload;
        if (!case_is_scored(each->bench_case))
            continue;
        double shares =
            workload_references(workload) * (double)GPOINTER_TO_UINT(g_hash_table_lookup(cases, workload));
        EACH(const MetricResult, metric, each->metrics)
            if (metric_has_reference(metric))
                blend_add(&blend, metric_ratio(metric), workload->weight / shares);
        blend_next(&blend);
    }
    return blend_result(&blend);
}

void judge_score(Result *result)
{
    const Record *record = result->record;
    EACH(const Workload, workload, record->suite->workloads)
        result->scored |= workload_references(workload) > 0;
    EACH(const Sweep, sweep, result->sweeps)
        result->swept |= sweep->alternatives && workload_references(sweep->workload) > 0;
    EACH(const Case, bench_case, record->cases)
        result->swept |= bench_case->pairing && workload_references(bench_case->workload) > 0;
    bool more_cases_to_come = record->later_nodes && !record->ended;
    result->score = result->swept || more_cases_to_come ? interval_unknown : compute_score(result);
}
