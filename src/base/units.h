/* Conversion between the units in which figures are written. */
#pragma once

#include <stdbool.h>

/* Converts VALUE in place, and returns false if FROM and TO do not measure the same thing. It knows times,
 * bytes and bits, any other word with or without a prefix such as k or G, and any of those per unit of time.
 */
bool unit_convert(double *value, const char *from, const char *to);

/* The unit in which people are shown a figure: bytes as MiB, and short times as ms. */
typedef struct {
    double divisor;
    const char *unit; /* never NULL */
} Scale;

Scale scale_of(const char *unit, double typical);

/* A limit that the user set, in SCALE and with its unit, such as "100 ms". The caller frees it. */
char *scale_limit_text(Scale scale, double limit);
