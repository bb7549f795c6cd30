#include "judge/series.h"

#include "base/text.h"
#include "judge/stats.h"

#include <math.h>

/* The direction that the suite declares wins over the one that the reader reports. */
static Better better_of(const Workload *workload, const char *name, const Sample *sample)
{
    const Metric *declared = workload_metric(workload, name);
    return sample && sample->lower && !(declared && declared->better) ? BETTER_LOWER
                                                                      : metric_better(workload, name);
}

#define SHARE_WORDS                                                                                          \
    "%|(^|[^a-z])(acc|accuracy|precision|recall|f1|auc|m?iou|map|top-?[15]|percent(age)?|pct|ratio|"         \
    "fraction|share|"                                                                                        \
    "efficiency|availability|uptime|coverage|util|utili[sz]ation|occupancy|"                                 \
    "(hit|miss|error|success|pass|fail|failure|loss|drop)[^a-z]?rate)($|[^a-z])"

/* Whether the metric is a share, such as an accuracy, going by its name or its unit. A unit with a slash is a
 * rate's. */
static bool is_share(const char *name, const char *unit)
{
    static GRegex *words;
    words = words ?: g_regex_new(SHARE_WORDS, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    if (unit && strchr(unit, '/'))
        return false;
    return g_regex_match(words, name, 0, NULL) || (unit && g_regex_match(words, unit, 0, NULL));
}

/* How many of the step's attempts give values of the metric NAME. They come first in the step. Of ranks, only
 * the first reports the workload's own metrics. */
static guint count_reporters(const Step *step, const char *name)
{
    guint count = 0,
          most = workload_has_ranks(step->bench_case->workload) && !usage_metric(name) ? 1 : G_MAXUINT;
    while (count < MIN(most, step->attempts->len) && !((Attempt *)step->attempts->pdata[count])->beside)
        count++;
    return count;
}

Combine series_combination(const Step *step, const char *name)
{
    const Workload *workload = step->bench_case->workload;
    const Metric *declared = workload_metric(workload, name);
    if (declared && declared->combine)
        return declared->combine;
    if (count_reporters(step, name) < 2)
        return COMBINE_WORST;
    if (usage_metric(name))
        return usage_metric(name) == &usage_metrics[USAGE_WALL_TIME] ? COMBINE_WORST : COMBINE_SUM;
    const Sample *sample = attempt_sample(step->attempts->pdata[0], name);
    const char *unit = declared && declared->unit ? declared->unit : sample ? sample->unit : NULL;
    return better_of(workload, name, sample) == BETTER_LOWER || is_share(name, unit) ? COMBINE_WORST
                                                                                     : COMBINE_SUM;
}

double series_extreme(const Step *step, const char *name, int sign)
{
    double extreme = NAN;
    for (guint i = count_reporters(step, name); i-- > 0;) {
        const Sample *sample = attempt_sample(step->attempts->pdata[i], name);
        if (sample)
            extreme = sign > 0 ? fmax(extreme, sample->value) : fmin(extreme, sample->value);
    }
    return extreme;
}

double series_value(const Step *step, const char *name, const char **unit)
{
    guint count = count_reporters(step, name);
    const Sample *sample = NULL;
    double sum = 0;
    for (guint i = 0; i < count; i++) {
        if (!(sample = attempt_sample(step->attempts->pdata[i], name)))
            return NAN;
        if (unit && !*unit)
            *unit = sample->unit;
        sum += sample->value;
    }
    if (count < 2)
        return count ? sample->value : NAN;
    Combine combine = series_combination(step, name);
    if (combine == COMBINE_WORST)
        return series_extreme(step, name,
                              better_of(step->bench_case->workload, name, sample) == BETTER_LOWER ? 1 : -1);
    return combine == COMBINE_MEAN ? sum / count : sum;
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
    if (metric->samples->len ||
        (declared && !metric_may_be_absent(declared) &&
         (bench_case->runs || (bench_case->warmups && metric_gates_every_run(declared)))))
        g_ptr_array_add(metrics, metric);
}

/* Declaring a metric usually makes the undeclared ones secondary. There are two exceptions: a gate that is
 * added after the run must not change what the run was about, and a gate on a usage metric such as max_rss
 * must not take the time out of a paired run. */
static bool keeps_others_primary(const Case *bench_case, const Metric *declared)
{
    return declared->added || (bench_case->pairing && usage_metric(declared->name));
}

GPtrArray *series_collect(const Case *bench_case, Pool *pool)
{
    GPtrArray *metrics = pool_array(pool);
    bool declares = false;
    EACH(const Metric, declared, bench_case->workload->metrics)
        declares |= !keeps_others_primary(bench_case, declared);
    EACH(const Metric, declared, bench_case->workload->metrics)
        add_metric(metrics, bench_case, declared->name,
                   !declared->added || (!declares && !usage_metric(declared->name)), pool);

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
    bool only_timed = true;
    EACH(const MetricResult, metric, metrics)
        only_timed &= usage_metric(metric->name) && keeps_others_primary(bench_case, metric->declared);
    for (int i = 0; i < USAGE_COUNT; i++)
        if (!workload_metric(bench_case->workload, usage_metrics[i].name))
            add_metric(metrics, bench_case, usage_metrics[i].name, false, pool);
    EACH(MetricResult, metric, metrics)
        metric->primary |= only_timed && usage_metric(metric->name) == &usage_metrics[USAGE_WALL_TIME];
    return metrics;
}
