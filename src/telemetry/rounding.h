#pragma once

#include <glib.h>
#include <math.h>

/* Rounds VALUE to four significant digits, since no sensor is finer and more would only swell the journal.
 * Whatever is not finite becomes NaN. */
static inline double sensor_rounded(double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return isfinite(value) ? g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.4g", value), NULL)
                           : NAN;
}
