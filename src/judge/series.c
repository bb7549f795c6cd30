#include "judge/series.h"

#include "base/text.h"
#include "judge/stats.h"

#include <math.h>

/* The suite has the say, and then the reader. */
static Better better_of(const Workload *workload, const char *name, const Sample *sample)
{
    const Metric *declared = workload_metric(workload, name);
    return sample && sample->lower && !(declared && declared->better) ? BETTER_LOWER
                                                                      : metric_better(workload, name);
}

/* Rates and usage add up over copies. A time is as long as the slowest copy's. Rank 0 speaks for all. */
double series_value(const Step *step, const char *name, const char **unit)
{
    bool first_only = workload_has_ranks(step->bench_case->workload) && !usage_metric(name);
    double value = NAN;
    EACH(const Attempt, attempt, step->attempts) {
        const Sample *sample = attempt_sample(attempt, name);
        if (attempt->beside || (attempt_index && first_only))
            break;
        if (!sample)
            return NAN;
        if (unit && !*unit)
            *unit = sample->unit;
        bool adds = usage_metric(name) ? usage_metric(name) != &usage_metrics[USAGE_WALL_TIME]
                                       : better_of(step->bench_case->workload, name, sample) == BETTER_HIGHER;
        value = isnan(value) ? sample->value : adds ? value + sample->value : fmax(value, sample->value);
    }
    return value;
}

/* A case that never succeeded still shows the rows that a reader found in its log. */
static bool counts(const Step *step)
{
    return step_counts(step) ||
           (step->ended && !step->warmup && !step->bench_case->runs && outcome_is_failure(step->outcome));
}

static void add_metric(GPtrArray *metrics, const Case *bench_case, const char *name, bool primary, Pool *pool)
{
    const Metric *declared = workload_metric(bench_case->workload, name), *usage = usage_metric(name);
    MetricResult *metric = pool_alloc(pool, sizeof *metric);
    *metric = (MetricResult){
        .name = name,
        .unit = usage      ? usage->unit
                : declared ? declared->unit
                           : NULL,
        .better = metric_better(bench_case->workload, name),
        .declared = declared,
        .primary = primary,
        .samples = pool_keep(pool, g_array_new(FALSE, FALSE, sizeof(double)), (GDestroyNotify)g_array_unref),
    };
    EACH(const Step, step, bench_case->steps) {
        double value = counts(step) ? series_value(step, name, &metric->unit) : NAN;
        if (!isfinite(value))
            continue;
        const Sample *sample = attempt_sample(step->attempts->pdata[0], name);
        g_array_append_val(metric->samples, value);
        metric->better = better_of(bench_case->workload, name, sample);
        metric->detail = sample->detail && !declared;
        metric->primary = primary && !metric->detail;
    }
    metric->interval = stats_interval(samples_of(metric), metric->samples->len);
    if (metric->samples->len || (declared && bench_case->runs))
        g_ptr_array_add(metrics, metric);
}

GPtrArray *series_collect(const Case *bench_case, Pool *pool)
{
    GPtrArray *metrics = pool_array(pool);
    bool declares = array_length(bench_case->workload->metrics);
    EACH(const Metric, declared, bench_case->workload->metrics)
        add_metric(metrics, bench_case, declared->name, true, pool);

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL); /* names are interned */
    EACH(const Step, step, bench_case->steps) {
        const GArray *samples = counts(step) ? ((Attempt *)step->attempts->pdata[0])->samples : NULL;
        for (guint i = 0; samples && i < samples->len; i++) {
            const char *name = g_array_index(samples, Sample, i).name;
            if (g_hash_table_add(seen, (void *)name) && !workload_metric(bench_case->workload, name) &&
                !usage_metric(name))
                add_metric(metrics, bench_case, name, !declares, pool);
        }
    }
    for (int i = 0; i < USAGE_COUNT; i++)
        if (!workload_metric(bench_case->workload, usage_metrics[i].name))
            add_metric(metrics, bench_case, usage_metrics[i].name, metrics->len == 0, pool);
    return metrics;
}

bool series_complete(const Case *bench_case)
{
    const Repeat *repeat = &bench_case->workload->policy.repeat;
    if (!repeat->precision)
        return bench_case->runs >= repeat->runs;
    if (bench_case->runs < repeat->min)
        return false;
    if (bench_case->runs >= repeat->max || (repeat->budget && bench_case->seconds >= repeat->budget))
        return true;
    g_autoptr(Pool) pool = pool_new();
    const GPtrArray *metrics = series_collect(bench_case, pool);
    EACH(const MetricResult, metric, metrics)
        if (metric->primary && !stats_precise(samples_of(metric), metric->samples->len, repeat->precision))
            return false;
    return true;
}
