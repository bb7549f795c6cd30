#include "judge/series.h"
#include "judge/stats.h"

static guint count_copies(const Step *step, const char *name)
{
    guint count = 0;
    EACH(const Attempt, attempt, step->attempts)
        count += !attempt->beside && attempt_sample(attempt, name);
    return count;
}

void series_split(const Case *bench_case, MetricResult *metric, Pool *pool)
{
    guint count = 0;
    EACH(const Step, step, bench_case->steps)
        if (!count && step_counts(step))
            count = count_copies(step, metric->name);
    if (count < 2 || bench_case->team->len > 1)
        return;
    metric->copy_count = count;
    metric->copies = pool_alloc(pool, count * sizeof *metric->copies);
    g_autofree double *values = g_new(double, bench_case->steps->len);
    for (guint copy = 0; copy < count; copy++) {
        size_t n = 0;
        EACH(const Step, step, bench_case->steps) {
            const Sample *sample = step_counts(step) && copy < step->attempts->len
                                       ? attempt_sample(step->attempts->pdata[copy], metric->name)
                                       : NULL;
            if (sample)
                values[n++] = sample->value;
        }
        metric->copies[copy] = stats_interval(values, n);
    }
}
