/* Where one series of figures changes its level, at once or by degrees. docs/history.md has the method. */
#pragma once

#include "base/pool.h"
#include "history/noise.h"

#include <stdbool.h>

/* A level needs this many values, and so a change needs twice as many. */
enum { SHORTEST_LEVEL = 3 };

/* Positions are indices into the series. */
typedef struct {
    bool gradual;
    guint first, last;      /* the first value that has moved, and the first that has moved all the way */
    guint earliest, latest; /* where FIRST may really be */
    guint from, to;         /* the values that show it, up to the changes on either side; TO is excluded */
    double before, after;
} Shift;

typedef struct {
    GArray *shifts; /* of Shift, in order */
    double *fitted; /* the level at each value */
    Noise noise;    /* the series' own noise around the fitted levels */
} Levels;

typedef struct {
    double least;       /* the smallest change that is of interest; above 0 */
    double chance;      /* of any change in a steady series */
    Noise peers;        /* the noise of the same figure on other nodes; all zero if there are none */
    const bool *marked; /* for each value, whether the conditions changed with it; or NULL */
} Sensitivity;

Levels levels_find(const double *values, guint count, Sensitivity sensitivity, Pool *pool);

/* Whether the VALUES from FROM up to TO show SHIFT by themselves. SHIFT was found in a longer series, whose
 * fit is LEVELS. */
bool levels_confirm(const Levels *levels, const double *values, const Shift *shift, guint from, guint to);
