/* Splits a case's samples by copy, by GPU and by the parts that its workload names, so that one slow part
 * cannot hide among the others. */
#include "base/text.h"
#include "judge/series.h"
#include "judge/stats.h"
#include "model/shortfall.h"

#include <math.h>

static guint count_copies(const Step *step, const char *name)
{
    guint count = 0;
    EACH(const Attempt, attempt, step->attempts)
        count += !attempt->beside && attempt_sample(attempt, name);
    return count;
}

/* COPY's value in STEP, or NaN. */
static double value_of(const Step *step, guint copy, const char *name)
{
    const Sample *sample = step_counts(step) && copy < step->attempts->len
                               ? attempt_sample(step->attempts->pdata[copy], name)
                               : NULL;
    return sample ? sample->value : NAN;
}

static void split_by_copy(const Case *bench_case, MetricResult *metric, guint count, Pool *pool)
{
    metric->copy_count = count;
    metric->copies = pool_alloc(pool, count * sizeof *metric->copies);
    g_autofree double *values = g_new(double, bench_case->steps->len);
    for (guint copy = 0; copy < count; copy++) {
        size_t n = 0;
        EACH(const Step, step, bench_case->steps)
            n += !isnan(values[n] = value_of(step, copy, metric->name));
        metric->copies[copy] = stats_interval(values, n);
    }
}

static PartSeries *series_of_gpu(GPtrArray *gpus, const char *uuid, int copy, Pool *pool)
{
    EACH(PartSeries, gpu, gpus)
        if (text_is(gpu->name, uuid))
            return gpu;
    PartSeries *gpu = pool_alloc(pool, sizeof *gpu);
    *gpu = (PartSeries){ uuid, .gpus = { uuid }, .copy = copy, .link = NAN,
                         .samples = pool_values(pool, sizeof(double)) };
    g_ptr_array_add(gpus, gpu);
    return gpu;
}

/* Returns NULL unless the GPU of every sample is known. */
static GPtrArray *split_by_gpu(const Case *bench_case, const char *name, guint count, Pool *pool)
{
    GPtrArray *gpus = pool_array(pool);
    EACH(const Step, step, bench_case->steps)
        for (guint copy = 0; copy < count; copy++) {
            double value = value_of(step, copy, name);
            if (isnan(value))
                continue;
            const char *uuid = attempt_gpu(bench_case, step->attempts->pdata[copy]);
            if (!uuid)
                return NULL;
            PartSeries *gpu = series_of_gpu(gpus, uuid, (int)copy, pool);
            gpu->copy = gpu->copy == (int)copy && count > 1 ? gpu->copy : -1;
            gpu->origin = ((Attempt *)step->attempts->pdata[copy])->breakdown;
            g_array_append_val(gpu->samples, value);
        }
    return gpus;
}

/* Returns NULL if the workload names no parts. */
static GPtrArray *split_by_part(const Case *bench_case, const char *name, Pool *pool)
{
    g_autoptr(GHashTable) by_name = NULL; /* names are interned */
    GPtrArray *parts = NULL;
    EACH(const Step, step, bench_case->steps) {
        const Breakdown *origin = step_counts(step) ? ((Attempt *)step->attempts->pdata[0])->breakdown : NULL;
        for (guint i = 0; origin && i < origin->parts->len; i++) {
            const PartSample *sample = &g_array_index(origin->parts, PartSample, i);
            if (!text_is(sample->metric, name))
                continue;
            by_name = by_name ?: g_hash_table_new(NULL, NULL);
            parts = parts ?: pool_array(pool);
            PartSeries *part = g_hash_table_lookup(by_name, sample->name);
            if (!part) {
                part = pool_alloc(pool, sizeof *part);
                *part = (PartSeries){ sample->name,
                                      sample->serial,
                                      { sample->gpus[0], sample->gpus[1] },
                                      .copy = -1,
                                      .kind = sample->kind,
                                      .link = NAN,
                                      .samples = pool_values(pool, sizeof(double)) };
                g_hash_table_insert(by_name, (void *)sample->name, part);
                g_ptr_array_add(parts, part);
            }
            part->link = fmax(part->link, sample->link);
            part->origin = origin;
            g_array_append_val(part->samples, sample->value);
        }
    }
    return parts;
}

void series_split(const Case *bench_case, MetricResult *metric, Pool *pool)
{
    guint count = 0;
    EACH(const Step, step, bench_case->steps)
        if (!count && step_counts(step))
            count = count_copies(step, metric->name);
    if (count == 1 || (count && workload_has_ranks(bench_case->workload)))
        metric->parts = split_by_part(bench_case, metric->name, pool);
    if (count > 1 && bench_case->team->len == 1)
        split_by_copy(bench_case, metric, count, pool);
    if (count && !metric->parts && bench_case->team->len == 1 && needs_gpu(&bench_case->needs)) {
        metric->parts = split_by_gpu(bench_case, metric->name, count, pool);
        metric->by_gpu = metric->parts;
    }
    EACH(PartSeries, part, metric->parts)
        part->interval = stats_interval(doubles_of(part->samples), part->samples->len);
}

/* For copies that may have had another GPU in each run, when their GPUs are unknown. A slow GPU still gives
 * the worst value of every run, so this takes the median of those values. */
static Weakest worst_of_each_run(const Case *bench_case, const MetricResult *metric, double sign)
{
    g_autofree double *values = g_new(double, bench_case->steps->len);
    size_t n = 0;
    int always = -1;
    EACH(const Step, step, bench_case->steps) {
        guint worst = 0;
        for (guint copy = 1; copy < metric->copy_count; copy++)
            if (sign * value_of(step, copy, metric->name) < sign * value_of(step, worst, metric->name))
                worst = copy;
        if (isnan(values[n] = value_of(step, worst, metric->name)))
            continue;
        always = n++ == 0 || always == (int)worst ? (int)worst : -1;
    }
    return (Weakest){ stats_median(values, n), always };
}

Weakest series_weakest(const Case *bench_case, const MetricResult *metric)
{
    double sign = metric_sign(metric);
    Weakest weakest = { metric->interval.value, -1 };
    if (metric->parts) {
        EACH(const PartSeries, part, metric->parts)
            if (part_index == 0 || sign * part->interval.value < sign * weakest.value)
                weakest = (Weakest){ part->interval.value, part->copy, part };
    } else if (metric->copy_count && needs_gpu(&bench_case->needs)) {
        weakest = worst_of_each_run(bench_case, metric, sign);
    } else {
        for (guint i = 0; i < metric->copy_count; i++)
            if (i == 0 || sign * metric->copies[i].value < sign * weakest.value)
                weakest = (Weakest){ metric->copies[i].value, (int)i };
    }
    return weakest;
}
