#include "history/noise.h"

#include <math.h>
#include <string.h>

/* A short series cannot show its own autocorrelation, so it is taken to have at least as much as was measured
 * on a shared machine. */
#define LEAST_CORRELATION 0.5
#define MOST_CORRELATION 0.97
/* a series can show a correlation only if it is this many times as long as the correlation lasts */
#define FEWEST_CORRELATION_TIMES 7.0
#define ABSORBED 2.5 /* each fitted level lowers the measured correlation by about this over the count */
#define CLIP 3.0     /* standard deviations */
#define NORMAL_THREE_QUARTERS 1.15 /* three quarters of normal values lie within this many deviations */
#define MOST_BORROWED 30.0         /* degrees of freedom, since nodes are not all equally noisy */
enum { LONGEST_LAG = 16 };

/* Hoare's selection. It leaves no larger value before RANK, and no smaller one after it. */
static double select_rank(double *values, long count, long rank)
{
    for (long left = 0, right = count - 1; left < right;) {
        double pivot = values[rank];
        long i = left, j = right;
        while (i <= j) {
            while (i < right && values[i] < pivot)
                i++;
            while (j > left && pivot < values[j])
                j--;
            if (i <= j) {
                double kept = values[i];
                values[i++] = values[j];
                values[j--] = kept;
            }
        }
        left = j < rank ? i : left;
        right = rank < i ? j : right;
    }
    return values[rank];
}

double values_quantile(double *values, guint count, double share)
{
    if (count == 0)
        return NAN;
    double rank, part = modf(share * (count - 1), &rank), below = select_rank(values, count, (long)rank),
                 above = INFINITY;
    if (part == 0)
        return below;
    for (guint i = (guint)rank + 1; i < count; i++)
        above = MIN(above, values[i]);
    return below + part * (above - below);
}

double values_median(const double *values, guint count)
{
    if (count == 0)
        return NAN;
    g_autofree double *copy = memcpy(g_new0(double, count), values, count * sizeof *copy);
    return values_quantile(copy, count, 0.5);
}

double values_step(const double *values, guint from, guint middle, guint to)
{
    return values_median(values + middle, to - middle) - values_median(values + from, middle - from);
}

/* The variance of the mean of COUNT consecutive values, as a share of the variance of one value. */
static double noise_of_mean(double correlation, double count)
{
    double rest = 1 - correlation;
    return ((1 + correlation) / rest -
            2 * correlation * (1 - pow(correlation, count)) / (count * rest * rest)) /
           count;
}

double noise_of_step(Noise noise, guint before, guint after)
{
    return noise.deviation *
           sqrt(noise_of_mean(noise.correlation, before) + noise_of_mean(noise.correlation, after));
}

static double product_at_lag(const double *residuals, guint count, guint lag)
{
    double sum = 0;
    for (guint i = lag; i < count; i++)
        sum += residuals[i] * residuals[i - lag];
    return sum;
}

/* Real noise also wanders over many runs, which the correlation of neighbours alone does not show. So this
 * tries several lags, and returns the highest correlation per step that any of them implies. */
static double correlation_of(const double *residuals, guint count, double squares, guint parameters)
{
    double correlation = LEAST_CORRELATION;
    for (guint lag = 1; squares > 0 && lag <= LONGEST_LAG && 4 * lag <= count; lag *= 2) {
        double seen = product_at_lag(residuals, count, lag) / squares;
        seen += ABSORBED * parameters / count;
        if (seen > 0)
            correlation = fmax(correlation, pow(seen, 1.0 / lag));
    }
    return fmin(correlation,
                fmin(MOST_CORRELATION, fmax(LEAST_CORRELATION, 1 - FEWEST_CORRELATION_TIMES / count)));
}

double noise_scale(const double *values, const double *fitted, guint count, guint parameters)
{
    g_autofree double *sizes = g_new0(double, count);
    for (guint i = 0; i < count; i++)
        sizes[i] = fabs(values[i] - fitted[i]);
    return values_quantile(sizes, count, 0.75) / NORMAL_THREE_QUARTERS * count /
           MAX(1.0, (double)count - parameters);
}

Noise noise_measure(const double *values, const double *fitted, guint count, guint parameters, double floor)
{
    g_autofree double *residuals = g_new0(double, count);
    double spare = MAX(1.0, (double)count - parameters),
           scale = noise_scale(values, fitted, count, parameters);
    Noise noise = { .clip = CLIP * fmax(scale, floor) };
    for (guint i = 0; i < count; i++) {
        residuals[i] = CLAMP(values[i] - fitted[i], -noise.clip, noise.clip);
        noise.outliers += fabs(residuals[i]) == noise.clip;
        noise.repeats += i && fabs(residuals[i]) == noise.clip && residuals[i] == residuals[i - 1];
    }
    double squares = product_at_lag(residuals, count, 0);
    noise.correlation = squares > count * floor * floor
                            ? correlation_of(residuals, count, squares, parameters)
                            : LEAST_CORRELATION;
    double absorbed = noise_of_mean(noise.correlation, (double)count / parameters),
           square = noise.correlation * noise.correlation;
    noise.deviation = fmax(floor, sqrt(squares / (count * fmax(0.1, 1 - absorbed))));
    noise.freedom = fmax(fmin(spare, 4), spare * (1 - square) / (1 + square));
    return noise;
}

Noise noise_pool(const GArray *noises)
{
    g_autofree double *deviations = g_new0(double, noises->len), *correlations = g_new0(double, noises->len);
    Noise pooled = { 0 };
    for (guint i = 0; i < noises->len; i++) {
        Noise each = g_array_index(noises, Noise, i);
        deviations[i] = each.deviation;
        correlations[i] = each.correlation;
        pooled.freedom += i ? each.freedom / 4 : 0;
        pooled.outliers += each.outliers;
        pooled.repeats += each.repeats;
    }
    pooled.deviation = values_quantile(deviations, noises->len, 0.5);
    pooled.correlation = values_quantile(correlations, noises->len, 0.75);
    return pooled;
}

Noise noise_among(Noise own, Noise peers)
{
    own.deviation = fmax(own.deviation, peers.deviation);
    own.correlation = fmax(own.correlation, peers.correlation);
    own.freedom += fmin(peers.freedom, MOST_BORROWED);
    return own;
}
