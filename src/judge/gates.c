#include "judge/gates.h"

#include "base/quantity.h"
#include "base/text.h"
#include "judge/repeat.h"
#include "judge/series.h"
#include "judge/stats.h"

#include <math.h>

#define BROKEN_HINT "find what holds the machine back, or revise the gate"

/* One side of a metric's gate. */
typedef struct {
    CaseResult *result;
    MetricResult *metric;
    double limit;
    int sign;         /* 1 for a min, and -1 for a max */
    const char *name; /* "its min of 90 GB/s" */
    Scale scale;
    const RunHeader *header;
} Bound;

static bool is_beyond(const Bound *bound, double value)
{
    return bound->sign * value < bound->sign * bound->limit;
}

static Figure scaled(const Bound *bound, double value)
{
    return number_rounded(value / bound->scale.divisor, 4);
}

static const char *describe_value(const Bound *bound, const char *gpu, double value)
{
    const char *unit = bound->scale.unit;
    return pool_printf(bound->result->pool, "%s%s%s is %s%s%s", bound->metric->name, gpu ? " of " : "",
                       gpu ?: "", scaled(bound, value).text, *unit ? " " : "", unit);
}

static void claim_not_met(const Bound *bound, ClaimState state, const char *text, const char *hint)
{
    bound->metric->gate =
        MAX(bound->metric->gate, state == CLAIM_BROKEN ? VERDICT_FAIL : VERDICT_INCONCLUSIVE);
    case_claim(bound->result, (Claim){ ABOUT_GATE, state, text, hint });
}

static void check_median(const Bound *bound, const char *gpu, const GArray *samples)
{
    Pool *pool = bound->result->pool;
    Interval i = stats_interval(doubles_of(samples), samples->len);
    double low = samples->len == 1 ? i.value : i.low, high = samples->len == 1 ? i.value : i.high;
    if (is_beyond(bound, low) && is_beyond(bound, high))
        claim_not_met(bound, CLAIM_BROKEN,
                      pool_printf(pool, "%s, %s %s", describe_value(bound, gpu, i.value),
                                  bound->sign > 0 ? "below" : "above", bound->name),
                      BROKEN_HINT);
    else if (is_beyond(bound, low) || is_beyond(bound, high) || isnan(low + high))
        claim_not_met(bound, CLAIM_UNDECIDED,
                      samples->len < FEWEST_FOR_RANKS && interval_is_vague(i)
                          ? pool_printf(pool, "%s, but there are too few runs to compare that with %s",
                                        describe_value(bound, gpu, i.value), bound->name)
                          : pool_printf(pool, "%s, but its interval (%s to %s) straddles %s",
                                        describe_value(bound, gpu, i.value), scaled(bound, low).text,
                                        scaled(bound, high).text, bound->name),
                      repeat_hint(bound->header, i, samples->len, bound->limit, pool));
}

/* The value of STEP that is compared with BOUND. If the worst copy's value counts, that is the lowest for a
 * min and the highest for a max. With a limit of 0, copies that add up are also checked one by one, since
 * their values could cancel out. */
static double value_for(const Bound *bound, const Step *step)
{
    const char *name = bound->metric->name;
    double value = series_value(step, name, NULL);
    if (series_combination(step, name) != COMBINE_WORST && bound->limit != 0)
        return value;
    double extreme = series_extreme(step, name, -bound->sign);
    return isnan(value) || bound->sign * extreme < bound->sign * value ? extreme : value;
}

/* An error is an error wherever it shows, so a gate of 0 also covers warm-ups and attempts that were retried.
 */
static bool gate_applies_to(const Bound *bound, const Step *step)
{
    return step_counts(step) ||
           (step->ended && bound->limit == 0 && metric_gates_every_run(bound->metric->declared));
}

static void check_bound(const Bound *bound, bool complete)
{
    MetricResult *metric = bound->metric;
    Pool *pool = bound->result->pool;
    GArray *values = pool_values(pool, sizeof(double));
    double worst = NAN;
    guint beyond = 0;
    EACH(const Step, step, bound->result->bench_case->steps) {
        double value = gate_applies_to(bound, step) ? value_for(bound, step) : NAN;
        if (isnan(value))
            continue;
        g_array_append_val(values, value);
        beyond += is_beyond(bound, value);
        worst = isnan(worst) || bound->sign * value < bound->sign * worst ? value : worst;
    }
    bool every_run = metric_gates_every_run(metric->declared);
    if (!complete && !(every_run && beyond))
        return;
    metric->gated = true;
    metric->runs_beyond += beyond;
    if (every_run && beyond) {
        const char *share = values->len > 1 ? pool_printf(pool, ", and %u of its %u runs were beyond that",
                                                          beyond, values->len)
                                            : "";
        claim_not_met(bound, CLAIM_BROKEN,
                      pool_printf(pool, "%s%s, %s %s%s", describe_value(bound, NULL, worst),
                                  beyond < values->len ? " at worst" : "",
                                  bound->sign > 0 ? "below" : "above", bound->name, share),
                      bound->limit == 0 ? "read the logs of those runs" : BROKEN_HINT);
    } else if (!every_run) {
        /* A single copy may have had another GPU in each run, and then each of those GPUs must meet the
         * gate. */
        if (metric->by_gpu && metric->copy_count == 0)
            EACH(const PartSeries, gpu, metric->parts)
                check_median(bound, gpu->name, gpu->samples);
        check_median(bound, NULL, values);
    }
}

static void claim_held(CaseResult *result, const MetricResult *metric, Scale scale)
{
    static const char *const copies[] = { [COMBINE_SUM] = ", summed over its copies",
                                          [COMBINE_MEAN] = ", averaged over its copies",
                                          [COMBINE_WORST] = ", in its worst copy" };
    const Case *bench_case = result->bench_case;
    const char *how = "";
    EACH(const Step, step, bench_case->steps)
        if (metric->copy_count && step_counts(step))
            how = copies[series_combination(step, metric->name)];
    g_autofree char *gate = metric_gate_text(metric->declared, scale);
    const char *runs = metric_gates_every_run(metric->declared) ? "in every run"
                       : metric->runs_beyond
                           ? pool_printf(result->pool, "by its median, with %u of %ld runs beyond it",
                                         metric->runs_beyond, bench_case->runs)
                           : "with no run beyond it";
    case_claim(result,
               (Claim){ ABOUT_GATE, CLAIM_HELD,
                        pool_printf(result->pool, "%s's %s%s%s meets %s, %s", bench_case->workload->name,
                                    metric->name, how, *how ? "," : "", gate, runs) });
}

/* Gives METRIC a copy of its declaration, with the gate converted to the unit that the workload reported. */
static bool convert_gate(CaseResult *result, MetricResult *metric)
{
    g_autoptr(Error) err = NULL;
    Metric *converted =
        memcpy(pool_alloc(result->pool, sizeof *converted), metric->declared, sizeof *converted);
    metric->declared = converted;
    if (metric_convert_gate(converted, metric->unit, &err))
        return true;
    converted->min = converted->max = NAN;
    if (metric->samples->len)
        case_claim(result, (Claim){ ABOUT_GATE, CLAIM_UNPROVEN, pool_text(result->pool, err->message),
                                    pool_text(result->pool, err->hint) });
    return false;
}

static void check_gate(CaseResult *result, MetricResult *metric, const RunHeader *header, bool complete)
{
    if ((metric->declared->min_unit || metric->declared->max_unit) && !convert_gate(result, metric))
        return;
    Scale scale = scale_of(metric->unit, metric->interval.value);
    for (int sign = 1; sign >= -1; sign -= 2) {
        double limit = sign > 0 ? metric->declared->min : metric->declared->max;
        if (isnan(limit))
            continue;
        g_autofree char *shown = scale_limit_text(scale, limit);
        const char *name = pool_printf(result->pool, "its %s of %s", sign > 0 ? "min" : "max", shown);
        check_bound(&(Bound){ result, metric, limit, sign, name, scale, header }, complete);
    }
    if (metric->gated && metric->gate == VERDICT_PASS)
        claim_held(result, metric, scale);
}

void judge_gates(CaseResult *result, const Record *record)
{
    EACH(MetricResult, metric, result->metrics) {
        if (!metric->declared)
            continue;
        bool usable = metric->samples->len >= result->bench_case->runs &&
                      (!metric->declared->reference || metric->interval.value > 0);
        result->measured &= usable;
        if (!usable)
            case_claim(result, (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN,
                                        pool_printf(result->pool, "some runs have no usable value of %s",
                                                    metric->name) });
        check_gate(result, metric, &record->header, usable);
    }
}

void judge_gates_so_far(CaseResult *result, const Record *record)
{
    EACH(MetricResult, metric, result->metrics)
        if (metric->declared)
            check_gate(result, metric, &record->header, false);
}
