/* Statistics of one series of samples. docs/statistics.md has the reasoning. */
#pragma once

#include "model/result.h"

Interval stats_interval(const double *samples, size_t n);

/* As stats_interval, which gives the median and its 95% interval, but this interval misses with CHANCE. */
Interval stats_interval_at(const double *samples, size_t n, double chance);

/* The mean and its interval, or the geometric mean if all samples are positive. It needs two samples. */
Interval stats_mean(const double *samples, size_t n, double chance);

double stats_median(const double *samples, size_t n);

/* The ratio of two positive quantities that were measured independently. */
Interval interval_ratio(Interval above, Interval below);

/* Welch's interval for the mean of B less that of A, which misses with CHANCE. Each has two samples or more.
 */
Interval stats_difference(const double *a, size_t n, const double *b, size_t m, double chance);

/* The stopping rule: the interval lies within PRECISION of the median, with and without the last sample. */
bool stats_precise(const double *samples, size_t n, double precision);

/* The larger distance from the median to a bound, as a share of the median. */
double interval_precision(Interval interval);

/* The absolute value that Student's t exceeds with CHANCE. */
double student_quantile(double chance, size_t freedom);

/* About how many more samples would narrow INTERVAL, which is from N samples, until it excludes LIMIT, if its
 * median stays where it is. 0 if no reasonable number would. */
long stats_runs_to_settle(Interval interval, long n, double limit);

/* The standard deviation as a share of the mean; 0 for fewer than two samples. */
double stats_variation(const double *samples, size_t n);

/* The change from first to last sample along the fitted line, as a share of the mean. 0 unless the slope
 * is significant at 1%. */
double stats_drift(const double *samples, size_t n);

/* A weighted geometric mean of intervals. Terms that are added between calls of blend_next come from the same
 * attempts, so their errors are taken to be correlated. */
typedef struct {
    double weight, centre;
    double below, above;               /* of the current group */
    double below_square, above_square; /* of the finished groups */
} Blend;

void blend_add(Blend *blend, Interval term, double weight);
void blend_next(Blend *blend);
Interval blend_result(Blend *blend);
