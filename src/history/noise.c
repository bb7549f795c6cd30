#include "history/noise.h"

#include <math.h>
#include <string.h>

/* A short series cannot show its own memory, so it is taken to have what a shared machine was seen to have.
 */
#define LEAST_MEMORY 0.5
#define MOST_MEMORY 0.97
#define FEWEST_MEMORIES 7.0        /* a series shows a memory only if it is this many times as long */
#define ABSORBED 2.5               /* the correlation that a fitted level takes with it, times the count */
#define CLIP 3.0                   /* standard deviations */
#define NORMAL_THREE_QUARTERS 1.15 /* of normal values lie within this many */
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

/* The variance of the mean of COUNT values in a row, as a share of that of one. */
static double noise_of_mean(double memory, double count)
{
    double rest = 1 - memory;
    return ((1 + memory) / rest - 2 * memory * (1 - pow(memory, count)) / (count * rest * rest)) / count;
}

double noise_of_step(Noise noise, guint before, guint after)
{
    return noise.deviation * sqrt(noise_of_mean(noise.memory, before) + noise_of_mean(noise.memory, after));
}

static double product_at_lag(const double *residuals, guint count, guint lag)
{
    double sum = 0;
    for (guint i = lag; i < count; i++)
        sum += residuals[i] * residuals[i - lag];
    return sum;
}

/* Real noise also wanders over many runs, which the nearest neighbours alone do not show. So this is the
 * slowest decay that any lag needs. */
static double memory_of(const double *residuals, guint count, double squares, guint parameters)
{
    double memory = LEAST_MEMORY;
    for (guint lag = 1; squares > 0 && lag <= LONGEST_LAG && 4 * lag <= count; lag *= 2) {
        double seen = product_at_lag(residuals, count, lag) / squares;
        seen += ABSORBED * parameters / count;
        if (seen > 0)
            memory = fmax(memory, pow(seen, 1.0 / lag));
    }
    return fmin(memory, fmin(MOST_MEMORY, fmax(LEAST_MEMORY, 1 - FEWEST_MEMORIES / count)));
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
    noise.memory =
        squares > count * floor * floor ? memory_of(residuals, count, squares, parameters) : LEAST_MEMORY;
    double absorbed = noise_of_mean(noise.memory, (double)count / parameters),
           square = noise.memory * noise.memory;
    noise.deviation = fmax(floor, sqrt(squares / (count * fmax(0.1, 1 - absorbed))));
    noise.freedom = fmax(fmin(spare, 4), spare * (1 - square) / (1 + square));
    return noise;
}

Noise noise_pool(const GArray *noises)
{
    g_autofree double *deviations = g_new0(double, noises->len), *memories = g_new0(double, noises->len);
    Noise pooled = { 0 };
    for (guint i = 0; i < noises->len; i++) {
        Noise each = g_array_index(noises, Noise, i);
        deviations[i] = each.deviation;
        memories[i] = each.memory;
        pooled.freedom += i ? each.freedom / 4 : 0;
        pooled.outliers += each.outliers;
        pooled.repeats += each.repeats;
    }
    pooled.deviation = values_quantile(deviations, noises->len, 0.5);
    pooled.memory = values_quantile(memories, noises->len, 0.75);
    return pooled;
}

Noise noise_among(Noise own, Noise peers)
{
    own.deviation = fmax(own.deviation, peers.deviation);
    own.memory = fmax(own.memory, peers.memory);
    own.freedom += fmin(peers.freedom, MOST_BORROWED);
    return own;
}
