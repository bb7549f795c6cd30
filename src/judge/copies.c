/* Splits a case's samples by copy and by GPU, so that one slow part cannot hide among the others. */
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
            g_array_append_val(gpu->samples, value);
        }
    EACH(PartSeries, gpu, gpus)
        gpu->interval = stats_interval((const double *)(const void *)gpu->samples->data, gpu->samples->len);
    return gpus;
}

void series_split(const Case *bench_case, MetricResult *metric, Pool *pool)
{
    guint count = 0;
    EACH(const Step, step, bench_case->steps)
        if (!count && step_counts(step))
            count = count_copies(step, metric->name);
    if (count == 0 || bench_case->team->len > 1)
        return;
    if (count > 1)
        split_by_copy(bench_case, metric, count, pool);
    if (needs_gpu(&bench_case->needs))
        metric->parts = split_by_gpu(bench_case, metric->name, count, pool);
    metric->by_gpu = metric->parts;
}

/* Where copies may have changed GPUs between runs and nothing tells which had which, the slow GPU is still
 * the worst of every run. */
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
    double sign = metric->better == BETTER_HIGHER ? 1 : -1;
    Weakest weakest = { metric->interval.value, -1 };
    if (metric->parts) {
        EACH(const PartSeries, gpu, metric->parts)
            if (gpu_index == 0 || sign * gpu->interval.value < sign * weakest.value)
                weakest = (Weakest){ gpu->interval.value, gpu->copy, gpu };
    } else if (metric->copy_count && needs_gpu(&bench_case->needs)) {
        weakest = worst_of_each_run(bench_case, metric, sign);
    } else {
        for (guint i = 0; i < metric->copy_count; i++)
            if (i == 0 || sign * metric->copies[i].value < sign * weakest.value)
                weakest = (Weakest){ metric->copies[i].value, (int)i };
    }
    return weakest;
}
