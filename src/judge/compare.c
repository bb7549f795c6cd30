#include "judge/compare.h"

#include "base/text.h"
#include "judge/conditions.h"
#include "judge/disturbance.h"
#include "judge/series.h"
#include "judge/stats.h"
#include "model/builtins.h"

#include <math.h>

#define FALSE_ALARMS 0.04 /* for all metrics together; it is under 5% because the test is approximate */

/* A short history may not show the outliers that runs have. Capping its degrees of freedom keeps the tails of
 * the t distribution wide. */
enum { MOST_SPREAD_FREEDOM = 8 };

static bool all_positive(const MetricResult *metric)
{
    for (guint i = 0; i < metric->samples->len; i++)
        if (!(samples_of(metric)[i] > 0))
            return false;
    return true;
}

static double *scaled(const MetricResult *metric, bool logs)
{
    double *values = g_new(double, metric->samples->len);
    for (guint i = 0; i < metric->samples->len; i++)
        values[i] = logs ? log(samples_of(metric)[i]) : samples_of(metric)[i];
    return values;
}

/* How much worse than its base a metric is, as a share of the base's median, if it has moved by GAP. That is
 * a difference of logarithms with LOGS. Any loss from a base of 0 is infinite. */
static double loss_of(const MetricResult *base, double gap, bool logs)
{
    double change = logs ? expm1(gap) : gap == 0 ? 0 : gap / fabs(base->interval.value);
    return base->better == BETTER_HIGHER ? -change : change;
}

/* Decides whether CHANGE is a regression, or is in doubt. MEANS is the interval of the difference between the
 * means, and GAP is the interval of the difference between the medians. */
static void apply_threshold(Change *change, Interval means, Interval gap, bool logs, double threshold)
{
    const MetricResult *base = change->base;
    bool higher = base->better == BETTER_HIGHER, from_zero = base->interval.value == 0;
    double limit = threshold + 1e-12, reach = means.high - means.value;
    double worst = loss_of(base, higher ? gap.low : gap.high, logs);
    /* A loss from a base of 0 has no interval, so any run that is worse raises a doubt. */
    double of_mean = loss_of(base, from_zero ? means.value : higher ? means.high : means.low, logs);
    bool vague = logs ? interval_is_vague(change->ratio) : !(reach < fabs(base->interval.value));
    change->loss = loss_of(base, gap.value, logs);
    change->regression = change->kind == CHANGE_WORSE && change->loss > limit;
    change->doubt = change->regression                         ? DOUBT_NONE
                    : !(change->loss <= limit)                 ? DOUBT_MEDIAN
                    : of_mean > limit                          ? DOUBT_MEAN
                    : vague && !from_zero && !(worst <= limit) ? DOUBT_TOO_FEW_RUNS
                                                               : DOUBT_NONE;
    change->detectable = from_zero ? NAN : fmax(threshold, worst);
}

/* The distance that two runs of an unchanged figure exceed only with CHANCE. It is the wider of Student's
 * interval and the history's own outliers. */
static double reach_of_spread(const Change *change, double chance)
{
    const Spread *spread = &change->spread;
    const double *residuals = doubles_of(spread->residuals);
    guint count = spread->residuals->len;
    double squares = 0, correlation = spread->correlation;
    for (guint i = 0; i < count; i++)
        squares += residuals[i] * residuals[i];
    double spare = fmax(count / 3.0, count - spread->levels * (1 + correlation) / (1 - correlation)),
           freedom =
               (count - spread->levels) * (1 - correlation * correlation) / (1 + correlation * correlation);
    double usual = student_quantile(chance, (size_t)fmin(freedom + 1, MOST_SPREAD_FREEDOM)) *
                   sqrt(2 * squares / spare),
           outlier = residuals[count - 1 - (guint)(count * chance / 4)] + 2 * residuals[count / 2];
    /* A run with fewer samples than the history's had may vary more. */
    double fewest = MIN(change->base->samples->len, change->new->samples->len);
    return fmax(usual, outlier) * sqrt(fmax(1, spread->samples / fewest));
}

/* The interval of the difference between the new figure and the base's, or between their logarithms if
 * LOGS. */
static Interval difference_of(const Change *change, bool logs, double estimate, double chance)
{
    const MetricResult *base = change->base, *new = change->new;
    if (change->spread.residuals) {
        double reach = reach_of_spread(change, chance);
        reach = change->spread.logs && !logs ? fabs(base->interval.value) * expm1(reach) : reach;
        return (Interval){ estimate, estimate - reach, estimate + reach };
    }
    g_autofree double *before = scaled(base, logs), *after = scaled(new, logs);
    return stats_difference(before, base->samples->len, after, new->samples->len, chance);
}

void compare_metrics(Change *change, guint tests, double threshold)
{
    const MetricResult *base = change->base, *new = change->new;
    double from = base->interval.value, to = new->interval.value;
    bool logs = all_positive(base) && all_positive(new) && (!change->spread.residuals || change->spread.logs);
    double estimate = logs ? log(to) - log(from) : to - from;
    Interval means = difference_of(change, logs, estimate, FALSE_ALARMS / tests);
    /* The interval is about the means, so it is widened to include the estimate, which is from the
     * medians. */
    double low = fmin(means.low, estimate), high = fmax(means.high, estimate);
    change->ratio = logs ? (Interval){ to / from, fmin(exp(low), to / from), fmax(exp(high), to / from) }
                    : from > 0 ? (Interval){ to / from, 1 + low / from, 1 + high / from }
                               : interval_unknown;
    change->kind = low <= 0 && high >= 0                          ? CHANGE_NONE
                   : (low > 0) == (base->better == BETTER_HIGHER) ? CHANGE_BETTER
                                                                  : CHANGE_WORSE;
    if (!isnan(threshold))
        apply_threshold(change, means, (Interval){ estimate, low, high }, logs, threshold);
}

static char *key_of(const Case *bench_case, bool with_nodes)
{
    g_autofree char *params = json_format(bench_case->params, STYLE_SORTED),
                    *nodes = with_nodes ? case_nodes(bench_case) : NULL;
    return g_strconcat(bench_case->workload->name, params, nodes, NULL);
}

/* A fleet's retests are not compared, because their pairs were picked for being slow. */
static bool is_compared(const CaseResult *result)
{
    return !result->bench_case->retest;
}

/* Cases are matched by workload and parameters, so that runs on different machines can be compared. This adds
 * to REPEATED the keys that several of RESULT's cases share, since for those the nodes must match too. */
static void add_repeated(GHashTable *repeated, const Result *result)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH(const CaseResult, each, result->cases)
        if (!g_hash_table_add(seen, key_of(each->bench_case, false)))
            g_hash_table_add(repeated, key_of(each->bench_case, false));
}

static char *match_key(GHashTable *repeated, const Case *bench_case)
{
    g_autofree char *key = key_of(bench_case, false);
    return key_of(bench_case, g_hash_table_contains(repeated, key));
}

/* BASE and NEW may each be NULL. */
static bool differ_in_revision(const CaseResult *base, const CaseResult *new)
{
    return base && new && base->measured &&new->measured &&
           base->bench_case->revision != new->bench_case->revision;
}

static const char *why_not_comparable(const Change *change, const CaseResult *base, const CaseResult *new,
                                      Pool *pool)
{
    if (!base || !new)
        return base ? "the new run lacks this case" : "the base lacks this case";
    if (!base->measured || !new->measured)
        return pool_printf(pool, "its outcome in the %s is %s", new->measured ? "base" : "new run",
                           case_outcome(new->measured ? base : new));
    if (differ_in_revision(base, new))
        return pool_printf(pool, "the base ran revision %d of the workload, and the new run ran revision %d",
                           base->bench_case->revision, new->bench_case->revision);
    if (!change->base || !change->new)
        return "the new run lacks this metric";
    if (change->base->better != change->new->better ||
        (change->base->unit && change->new->unit && !text_is(change->base->unit, change->new->unit)))
        return "its unit or direction has changed";
    return NULL;
}

/* Finds the noise in HISTORY if there is one, and otherwise in the runs' own samples. If it cannot be found,
 * this sets the change's WHY. */
static void find_noise(const Comparison *comparison, Change *change, const SpreadSource *history, Pool *pool)
{
    const Record *base = comparison->base.result->record;
    guint fewest = MIN(change->base->samples->len, change->new->samples->len);
    if (history)
        change->spread = history->of(history->data, base, change->bench_case, change->base);
    if (history && change->spread.residuals->len == 0)
        change->why = change->bench_case->revision > FIRST_REVISION
                          ? "the history has too few runs of it at this revision; it needs 5"
                          : "the history has too few runs of it; it needs 5";
    else if (fewest < (history ? 1 : 2))
        change->why = pool_printf(pool, "one run cannot show its noise; add some: %s",
                                  more_runs_remedy(comparison_header(comparison), 4, "DIR", pool));
}

static const char *disturbance_of(const Result *result, Pool *pool)
{
    EACH(const CaseResult, each, result->cases) {
        const char *cause = each->bench_case->neighbours ? NULL : case_disturbance(each);
        if (cause)
            return pool_printf(pool, "while %s ran, %s", each->bench_case->label, cause);
    }
    return NULL;
}

static void add_change(ComparedRun *run, const CaseResult *base, const CaseResult *new,
                       const MetricResult *metric, Pool *pool)
{
    Change *change = pool_alloc(pool, sizeof *change);
    *change = (Change){ (base ? base : new)->bench_case,
                        metric ? metric->name : NULL,
                        metric,
                        metric && new &&new->measured ? case_metric(new, metric->name) : NULL,
                        interval_unknown,
                        CHANGE_UNKNOWN,
                        .loss = NAN,
                        .detectable = NAN };
    change->added = !base;
    change->why = why_not_comparable(change, base, new, pool);
    if (differ_in_revision(base, new)) {
        change->hint = "run both with the same seatrial-workload or image, or start a new baseline: see "
                       "docs/revisions.md";
        run->score_why = run->score_why ?: "the runs have different revisions of a workload";
    } else if (change->new && change->base->interval.value > 0)
        change->ratio.value = change->new->interval.value / change->base->interval.value;
    g_ptr_array_add(run->changes, change);
}

static void match_cases(const Result *base, ComparedRun *run, Pool *pool)
{
    g_autoptr(GHashTable) repeated = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) unmatched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_repeated(repeated, base);
    add_repeated(repeated, run->result);
    EACH(CaseResult, each, run->result->cases)
        if (is_compared(each))
            g_hash_table_insert(unmatched, match_key(repeated, each->bench_case), each);
    EACH(const CaseResult, each, base->cases) {
        g_autofree char *key = match_key(repeated, each->bench_case);
        const CaseResult *new = g_hash_table_lookup(unmatched, key);
        guint before = run->changes->len;
        if (each->measured && is_compared(each))
            EACH(const MetricResult, metric, each->metrics)
                if (metric->primary)
                    add_change(run, each, new, metric, pool);
        if (run->changes->len == before && is_compared(each))
            add_change(run, each, new, NULL, pool);
        g_hash_table_remove(unmatched, key);
    }
    EACH(const CaseResult, each, run->result->cases) {
        g_autofree char *key = match_key(repeated, each->bench_case);
        if (g_hash_table_contains(unmatched, key))
            add_change(run, NULL, each, NULL, pool);
    }
}

/* The cases must have been matched, since that is where a change of revision is found. */
static void compare_scores(const Result *base, ComparedRun *run)
{
    if (isnan(base->score.value) || isnan(run->result->score.value))
        run->score_why = NULL;
    else if (!run->score_why && !text_is(base->record->suite->hash, run->result->record->suite->hash))
        run->score_why = "the suites differ, and a score depends on its suite's workloads and references";
    run->score = run->score_why ? interval_unknown : interval_ratio(run->result->score, base->score);
}

Comparison *compare_runs(const GPtrArray *runs, double threshold, const SpreadSource *history, Pool *pool)
{
    Comparison *comparison = pool_alloc(pool, sizeof *comparison);
    *comparison = (Comparison){ *(ComparedRun *)runs->pdata[0], pool_array(pool), threshold,
                                .history = history ? history->runs : 0, .claims = pool_array(pool) };
    const Result *base = comparison->base.result;
    comparison->base.disturbance = disturbance_of(base, pool);
    EACH(ComparedRun, run, runs) {
        if (run_index == 0)
            continue;
        g_ptr_array_add(comparison->others, run);
        run->changes = pool_array(pool);
        run->differences = compare_conditions(base->record, run->result->record, pool);
        run->settings = compare_settings(base->record->suite, run->result->record->suite, pool);
        run->disturbance = disturbance_of(run->result, pool);
        match_cases(base, run, pool);
        compare_scores(base, run);
        if (history) /* the score's interval allows only for the noise within each run */
            run->score.low = run->score.high = NAN;
        EACH(Change, change, run->changes) {
            if (!change->why)
                find_noise(comparison, change, history, pool);
            comparison->tests += !change->why;
        }
    }
    EACH(const ComparedRun, run, comparison->others)
        EACH(Change, change, run->changes)
            if (!change->why) {
                compare_metrics(change, comparison->tests, threshold);
                comparison->regressions += change->regression;
            }
    if (!isnan(threshold))
        compare_claim(comparison, pool);
    return comparison;
}
