/* The noise in a series of runs. It is neither independent nor normal: a slow night tends to follow a slow
 * night, and now and then one run is far off. */
#pragma once

#include <glib.h>

typedef struct {
    double clip;      /* a value that is further from its level counts as just this far */
    double deviation; /* of the values, once they are clipped */
    double memory;    /* the correlation of each with the next */
    double freedom;   /* how many independent values the deviation is worth */
    double outliers;  /* how many values were clipped */
    double repeats;   /* and how many of those came straight after another */
} Noise;

/* Of COUNT VALUES around the levels FITTED, which took PARAMETERS to describe. The deviation is at least
 * FLOOR, since figures that are rounded can repeat exactly. */
Noise noise_measure(const double *values, const double *fitted, guint count, guint parameters, double floor);

/* A rough deviation, which a fifth of outliers leave as it is. */
double noise_scale(const double *values, const double *fitted, guint count, guint parameters);

/* What the series of one figure on several nodes have in common. NOISES is of Noise, and is not empty. */
Noise noise_pool(const GArray *noises);

/* One series' OWN noise, once it is taken to be no kinder than that of its PEERS. */
Noise noise_among(Noise own, Noise peers);

/* The standard error of the difference between the means of so many values BEFORE, and of so many AFTER. */
double noise_of_step(Noise noise, guint before, guint after);

/* The value that SHARE of VALUES lie below. It reorders them, and takes linear time. */
double values_quantile(double *values, guint count, double share);

/* It leaves VALUES as they are. */
double values_median(const double *values, guint count);

/* The median of those from MIDDLE up to TO, less the median of those from FROM up to MIDDLE. */
double values_step(const double *values, guint from, guint middle, guint to);
