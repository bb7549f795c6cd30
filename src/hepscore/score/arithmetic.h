/* hep-score's arithmetic, to the last bit. */
#pragma once

#include <glib.h>
#include <math.h>

/* Rounds as Python's round() does, by the exact binary value. Scaling by a power of ten would change some
 * results. */
static inline double hep_round(double value, const char *format)
{
    char text[400]; /* a double has up to 309 digits before its point */
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL);
}

static inline double hep_round4(double value)
{
    return hep_round(value, "%.4f");
}

/* A weighted geometric mean, multiplied out in order: logarithms would give other last digits. */
typedef struct {
    double product, weights;
} HepMean;

#define HEP_MEAN_START                                                                                       \
    {                                                                                                        \
        .product = 1                                                                                         \
    }

static inline void hep_mean_add(HepMean *mean, double value, double weight)
{
    mean->product *= pow(value, weight);
    mean->weights += weight;
}

static inline double hep_mean(HepMean mean)
{
    return pow(mean.product, 1.0 / mean.weights);
}
