#include "judge/repeat.h"

#include "base/text.h"
#include "judge/ratios.h"
#include "judge/series.h"
#include "judge/stats.h"

#include <math.h>

enum {
    CHECKS_PER_DOUBLING = 32,
    CLEAR = 3 /* a ratio is clear of its threshold once it is this many half-widths of its interval away */
};

static bool is_precise(const Case *bench_case, const Repeat *repeat)
{
    g_autoptr(Pool) pool = pool_new();
    EACH(const MetricResult, metric, series_collect(bench_case, pool))
        if (metric->primary && !stats_precise(samples_of(metric), metric->samples->len, repeat->precision))
            return false;
    return true;
}

/* Stopping as soon as an interval excludes the threshold would find a difference in any series that is long
 * enough. So the ratio must be CLEAR of the threshold, which does not happen by chance. */
bool repeat_ratio_suffices(const Pairing *pairing, const MetricResult *metric, const GArray *ratios,
                           Interval ratio)
{
    const Repeat *repeat = &pairing->base->workload->policy.repeat;
    /* If only the mean is past the gate, more rounds may show that a few slow ones were chance. */
    if (repeat->until_clear && pairing->threshold && loss_at(metric, ratio.value) <= pairing->threshold &&
        ratios_mean_loss(metric, ratios) > pairing->threshold * (1 + 1e-9))
        return false;
    if (ratio.low == ratio.high || interval_precision(ratio) <= repeat->precision)
        return true;
    double threshold = ratio_of_loss(metric, pairing->threshold);
    double reach = fmax(ratio.high / ratio.value, ratio.value / ratio.low);
    return repeat->until_clear && ratio.low > 0 && fabs(log(ratio.value / threshold)) >= CLEAR * log(reach);
}

/* After an even number of rounds, each case has gone first as often as the other. */
static bool has_precise_ratios(const Case *base)
{
    if (base->runs < FEWEST_FOR_RANKS || base->runs % 2)
        return false;
    g_autoptr(Pool) pool = pool_new();
    const GPtrArray *metrics = series_collect(base, pool);
    EACH(const Case, other, base->pairing->cases)
        EACH(const MetricResult, metric, other == base || case_out_of_retries(other) ? NULL : metrics) {
            const GArray *ratios = metric->primary ? ratios_by_round(other, base, metric->name, pool) : NULL;
            if (ratios && ratios->len &&
                !repeat_ratio_suffices(base->pairing, metric, ratios,
                                       ratios_interval(ratios, ratios_chance(base->pairing, metrics))))
                return false;
        }
    return true;
}

/* The cases of a pairing stop together, at the end of a round, and follow the `repeat` of their base. With
 * SPARSELY, a long series is checked for precision only CHECKS_PER_DOUBLING times each time that its length
 * doubles. */
static bool has_enough(const Case *bench_case, bool sparsely)
{
    const Pairing *pairing = bench_case->pairing && bench_case->pairing->base ? bench_case->pairing : NULL;
    const Case *leader = pairing ? pairing->base : bench_case;
    const Repeat *repeat = &leader->workload->policy.repeat;
    long runs = bench_case->runs, steps = runs + bench_case->failures, running = 1;
    if (bench_case->wanted_runs || !repeat->precision)
        return runs >= (bench_case->wanted_runs ?: repeat->runs);
    double seconds = bench_case->seconds;
    EACH(const Case, other, pairing ? pairing->cases : NULL) {
        if (other == bench_case)
            continue;
        steps += other->runs + other->failures;
        if (case_out_of_retries(other) && other != leader)
            continue;
        if (other->runs != runs)
            return false;
        seconds += other->seconds;
        running++;
    }
    if (runs < repeat->min)
        return false;
    if (runs >= repeat->max || (repeat->budget && seconds >= repeat->budget * (double)running))
        return true;
    if (sparsely && runs % MAX(1, (1L << (g_bit_storage((gulong)runs) - 1)) / CHECKS_PER_DOUBLING))
        return false;
    if (leader->precision_check->steps != steps)
        *leader->precision_check =
            (PrecisionCheck){ steps, pairing ? has_precise_ratios(leader) : is_precise(leader, repeat) };
    return leader->precision_check->enough;
}

bool repeat_is_complete(const Case *bench_case)
{
    return has_enough(bench_case, false);
}

bool repeat_may_stop(const Case *bench_case)
{
    return has_enough(bench_case, true);
}

const char *repeat_hint(const RunHeader *header, Interval interval, long runs, double limit, Pool *pool)
{
    return more_runs_hint(header, stats_runs_to_settle(interval, runs, limit), "", "DIR", pool);
}
