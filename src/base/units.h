/* Conversion between the units in which figures are written. */
#pragma once

#include <stdbool.h>

/* Converts VALUE in place, and returns false if FROM and TO do not measure the same thing. It knows times,
 * bytes and bits, any other word with or without a prefix such as k or G, and any of those per unit of time.
 */
bool unit_convert(double *value, const char *from, const char *to);
