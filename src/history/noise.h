/* The noise in a series of runs. It is neither independent nor normal: a slow night tends to follow a slow
 * night, and now and then one run is far off. */
#pragma once

#include <glib.h>

typedef struct {
    double clip;        /* a value that is further than this from its level is clipped to this distance */
    double deviation;   /* of the values, once they are clipped */
    double correlation; /* the correlation of each with the next */
    double freedom;     /* how many independent values the deviation is worth */
    double outliers;    /* how many values were clipped */
    double repeats;     /* and how many of those came straight after another */
} Noise;

/* The noise of COUNT VALUES around the levels FITTED, which have that many PARAMETERS. The deviation is at
 * least FLOOR, since figures that are rounded can repeat exactly. */
Noise noise_measure(const double *values, const double *fitted, guint count, guint parameters, double floor);

/* A rough standard deviation, which stays the same even if a fifth of the values are outliers. */
double noise_scale(const double *values, const double *fitted, guint count, guint parameters);

/* Pools the noise of one figure's series on several nodes. NOISES is of Noise, and is not empty. */
Noise noise_pool(const GArray *noises);

/* The noise OWN, raised where it is lower than that of PEERS, and with some of their degrees of freedom. */
Noise noise_among(Noise own, Noise peers);

/* The standard error of the difference between the means of so many values BEFORE, and of so many AFTER. */
double noise_of_step(Noise noise, guint before, guint after);

/* The value that SHARE of VALUES lie below. It reorders them, and takes linear time. */
double values_quantile(double *values, guint count, double share);

/* Unlike values_quantile, this does not reorder VALUES. */
double values_median(const double *values, guint count);

/* The median of those from MIDDLE up to TO, less the median of those from FROM up to MIDDLE. */
double values_step(const double *values, guint from, guint middle, guint to);
