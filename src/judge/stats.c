#include "judge/stats.h"

#include "base/quantity.h"

#include <math.h>

enum { MOST_FREEDOM = 100 }; /* degrees of freedom, past which the quantiles of t hardly change */

/* The chance that Student's t lies within sqrt(FREEDOM) * tan(ANGLE) of 0: Abramowitz and Stegun, 26.7.3-4.
 */
static double student_within(double angle, int freedom)
{
    bool odd = freedom % 2;
    double cosine = cos(angle), term = odd ? cosine : 1, sum = 0;
    for (int k = odd; k <= freedom - 2; k += 2) {
        sum += term;
        term *= cosine * cosine * (k + 1) / (k + 2);
    }
    return odd ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum;
}

double student_quantile(double chance, size_t freedom)
{
    static struct {
        double chance, value;
    } last[MOST_FREEDOM + 1][2];
    int whole = (int)CLAMP(freedom, 1, MOST_FREEDOM), slot = chance == 0.05;
    if (last[whole][slot].chance == chance)
        return last[whole][slot].value;
    double low = 0, high = M_PI_2;
    for (int i = 0; i < 52; i++)
        *(student_within((low + high) / 2, whole) < 1 - chance ? &low : &high) = (low + high) / 2;
    last[whole][slot].chance = chance;
    return last[whole][slot].value = sqrt(whole) * tan(low);
}

static double mean_of(const double *x, size_t n)
{
    double mean = 0;
    for (size_t i = 0; i < n; i++)
        mean += (x[i] - mean) / (double)(i + 1);
    return mean;
}

static double deviation_of(const double *x, size_t n)
{
    double mean = mean_of(x, n), sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += (x[i] - mean) * (x[i] - mean);
    return sqrt(sum / (double)(n - 1));
}

/* The rank, counted from 1 at either end, of the innermost bounds that miss the median with at most CHANCE.
 * It is 0 if even the extremes miss it more often. */
static size_t rank_of_bounds(size_t n, double chance)
{
    double log_term = -(double)n * M_LN2, tail = exp(log_term);
    size_t rank = 0;
    while (tail <= chance / 2) {
        rank++;
        log_term += log((double)(n - rank + 1) / (double)rank);
        tail += exp(log_term);
    }
    return rank;
}

Interval stats_mean(const double *samples, size_t n, double chance)
{
    g_autofree double *x = g_new(double, n);
    bool positive = true;
    for (size_t i = 0; i < n; i++)
        positive &= samples[i] > 0;
    for (size_t i = 0; i < n; i++)
        x[i] = positive ? log(samples[i]) : samples[i];
    double mean = mean_of(x, n),
           half = student_quantile(chance, n - 1) * deviation_of(x, n) / sqrt((double)n);
    return positive ? (Interval){ exp(mean), exp(mean - half), exp(mean + half) }
                    : (Interval){ mean, mean - half, mean + half };
}

Interval stats_interval_at(const double *samples, size_t n, double chance)
{
    if (n < 2)
        return (Interval){ n ? samples[0] : NAN, NAN, NAN };
    g_autofree double *x = memcpy(g_new(double, n), samples, n * sizeof *x);
    qsort(x, n, sizeof *x, compare_doubles);
    double median = x[(n - 1) / 2] / 2 + x[n / 2] / 2;
    size_t rank = n >= FEWEST_FOR_RANKS ? rank_of_bounds(n, chance) : 0;
    if (rank)
        return (Interval){ median, x[rank - 1], x[n - rank] };
    if (x[0] == x[n - 1]) /* return the exact value, so that a gate at that very value is met */
        return (Interval){ median, median, median };
    Interval mean = stats_mean(x, n, chance);
    return (Interval){ median, fmin(median, mean.low), fmax(median, mean.high) };
}

Interval stats_interval(const double *samples, size_t n)
{
    return stats_interval_at(samples, n, 0.05);
}

double stats_median(const double *samples, size_t n)
{
    return stats_interval(samples, n).value;
}

Interval interval_ratio(Interval above, Interval below)
{
    double value = above.value / below.value;
    return (Interval){ value,
                       value * exp(-hypot(log(above.value / above.low), log(below.high / below.value))),
                       value * exp(hypot(log(above.high / above.value), log(below.value / below.low))) };
}

Interval stats_difference(const double *a, size_t n, const double *b, size_t m, double chance)
{
    double first = pow(deviation_of(a, n), 2) / (double)n, second = pow(deviation_of(b, m), 2) / (double)m;
    double variance = first + second, gap = mean_of(b, m) - mean_of(a, n);
    double freedom =
        variance * variance / (first * first / (double)(n - 1) + second * second / (double)(m - 1));
    /* Welch's degrees of freedom are then too optimistic, this far out in the tails */
    if (n != m || !isfinite(freedom))
        freedom = (double)MIN(n, m) - 1;
    double whole, part = modf(freedom, &whole);
    double half = sqrt(variance) * ((1 - part) * student_quantile(chance, (size_t)whole) +
                                    part * student_quantile(chance, (size_t)whole + 1));
    return (Interval){ gap, gap - half, gap + half };
}

double interval_precision(Interval interval)
{
    double reach = fmax(interval.value - interval.low, interval.high - interval.value);
    return reach == 0 ? 0 : reach / fabs(interval.value);
}

bool stats_precise(const double *samples, size_t n, double precision)
{
    return n > 2 && interval_precision(stats_interval(samples, n)) <= precision &&
           interval_precision(stats_interval(samples, n - 1)) <= precision;
}

/* The half-width of an interval from N samples, in standard deviations. One from order statistics is a
 * quarter wider. */
static double reach_from(long n)
{
    return student_quantile(0.05, (size_t)n - 1) * (n >= FEWEST_FOR_RANKS ? 1.25 : 1) / sqrt((double)n);
}

long stats_runs_to_settle(Interval interval, long n, double limit)
{
    static const long round_numbers[] = {
        2, 3, 5, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 500, 750, 1000
    };
    /* since the median moves too; with this margin, the runs suffice about four times in five */
    const double margin = 1.4;
    if (n < 2 || !isfinite(interval.high - interval.low))
        return round_numbers[2];
    bool logs = interval.low > 0 && limit > 0;
    double distance = fabs(logs ? log(interval.value / limit) : interval.value - limit),
           deviation =
               (logs ? log(interval.high / interval.low) : interval.high - interval.low) / 2 / reach_from(n);
    for (size_t i = 0; i < G_N_ELEMENTS(round_numbers); i++)
        if (margin * deviation * reach_from(n + round_numbers[i]) <= distance)
            return round_numbers[i];
    return 0;
}

double stats_variation(const double *samples, size_t n)
{
    return n < 2 || mean_of(samples, n) == 0 ? 0 : deviation_of(samples, n) / fabs(mean_of(samples, n));
}

double stats_drift(const double *samples, size_t n)
{
    double mean = mean_of(samples, n), middle = (double)(n - 1) / 2, xx = 0, xy = 0, yy = 0;
    if (n < 4 || mean == 0)
        return 0;
    for (size_t i = 0; i < n; i++) {
        double x = (double)i - middle, y = samples[i] - mean;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    size_t freedom = n - 2;
    double slope = xy / xx, error = sqrt(fmax(0, yy - slope * xy) / (double)freedom / xx);
    return fabs(slope) > student_quantile(0.01, freedom) * error ? slope * (double)(n - 1) / fabs(mean) : 0;
}

void blend_add(Blend *blend, Interval term, double weight)
{
    blend->weight += weight;
    blend->centre += weight * log(term.value);
    blend->below += weight * log(term.value / term.low);
    blend->above += weight * log(term.high / term.value);
}

void blend_next(Blend *blend)
{
    blend->below_square += blend->below * blend->below;
    blend->above_square += blend->above * blend->above;
    blend->below = blend->above = 0;
}

Interval blend_result(Blend *blend)
{
    blend_next(blend);
    double value = exp(blend->centre / blend->weight);
    return (Interval){ value, value * exp(-sqrt(blend->below_square) / blend->weight),
                       value * exp(sqrt(blend->above_square) / blend->weight) };
}
