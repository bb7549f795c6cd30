#include "judge/ratios.h"

#include "base/quantity.h"
#include "judge/series.h"
#include "judge/stats.h"

#include <math.h>

/* The chance that any interval of a run misses. It is well below 5% for two reasons. A rule that stops when
 * the interval is narrow favours lucky streaks. And when cases run in the order A B B A, one burst of noise
 * can hit both runs of B, so neighbouring rounds are not quite independent. */
#define CHANCE_OF_A_RUN 0.02

static const Step *next_counted(const Case *bench_case, guint *position)
{
    while (*position < bench_case->steps->len) {
        const Step *step = bench_case->steps->pdata[(*position)++];
        if (step_counts(step))
            return step;
    }
    return NULL;
}

/* For positive figures this is ABOVE over BELOW. Any rise gives more than 1, even a rise from 0 or from a
 * negative figure. */
static double ratio_of(double above, double below)
{
    return above == below ? 1 : below > 0 ? above / below : 1 + (above - below) / fabs(below);
}

GArray *ratios_by_round(const Case *above, const Case *below, const char *metric, Pool *pool)
{
    GArray *ratios = pool_values(pool, sizeof(double));
    guint positions[2] = { 0, 0 };
    long last = -1; /* the step that ended the round before */
    for (const Step *one, *other;
         (one = next_counted(above, &positions[0])) && (other = next_counted(below, &positions[1]));) {
        double ratio = ratio_of(series_value(one, metric, NULL), series_value(other, metric, NULL));
        if (isnan(ratio) || MIN(one->id, other->id) < last)
            return g_array_set_size(ratios, 0);
        last = MAX(one->id, other->id);
        g_array_append_val(ratios, ratio);
    }
    return ratios;
}

Interval ratios_interval(const GArray *ratios, double chance)
{
    guint n = ratios->len;
    if (n == 0)
        return interval_unknown;
    g_autofree double *sorted = memcpy(g_new(double, n), ratios->data, n * sizeof *sorted);
    qsort(sorted, n, sizeof *sorted, compare_doubles);
    Interval interval = stats_interval_at(sorted, n, chance);
    /* Take the geometric mean of the two middle values, so that A over B is the inverse of B over A. */
    double below = sorted[(n - 1) / 2], above = sorted[n / 2];
    if (below > 0 && below != above)
        interval.value = sqrt(below * above);
    bool unbounded = isinf(sorted[0]) || isinf(sorted[n - 1]);
    if (unbounded && n < FEWEST_FOR_RANKS && sorted[0] != sorted[n - 1])
        return (Interval){ interval.value, -INFINITY, INFINITY };
    interval.low = n > 1 ? fmin(interval.low, interval.value) : NAN;
    return interval;
}

double loss_at(const MetricResult *metric, double ratio)
{
    return metric->better == BETTER_LOWER ? ratio - 1 : 1 - ratio;
}

const char *share_text(double share, Pool *pool)
{
    return pool_printf(pool, share < 1 ? "%.3g%%" : "%.0f%%", 100 * share);
}

double ratios_mean_loss(const MetricResult *metric, const GArray *ratios)
{
    const double *values = doubles_of(ratios);
    for (guint i = 0; i < ratios->len; i++)
        if (loss_at(metric, values[i]) == INFINITY)
            return INFINITY;
    return loss_at(metric, stats_mean(values, ratios->len, 0.05).value);
}

Interval ratios_between(const CaseResult *above, const CaseResult *below, const char *metric, double chance)
{
    g_autoptr(Pool) pool = pool_new();
    const GArray *ratios = ratios_by_round(above->bench_case, below->bench_case, metric, pool);
    return ratios->len > 1 && above->bench_case->by_round
               ? ratios_interval(ratios, chance)
               : interval_ratio(case_metric(above, metric)->interval, case_metric(below, metric)->interval);
}

double ratios_chance(const Pairing *pairing, const GPtrArray *metrics)
{
    guint compared = 0;
    EACH(const MetricResult, metric, metrics)
        compared += metric->primary;
    return CHANCE_OF_A_RUN / MAX(1, compared) / (double)MAX(1, pairing->compared);
}
