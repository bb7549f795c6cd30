/* Finding the levels of all the series of one figure. */
#pragma once

#include "history/levels.h"
#include "model/history.h"

#include <math.h>

typedef struct {
    PastSeries *series;
    double *scaled; /* its values, or their logarithms if the figure's LOGS is set */
    Levels levels;  /* on that scale */
} SeriesFit;

typedef struct {
    PastFigure *figure;
    GPtrArray *nodes; /* of SeriesFit */
    SeriesFit *fleet; /* or NULL */
} FigureFit;

/* The chance of any false change in a whole history. It is well under 5%, since the tests are approximate. */
#define FALSE_CHANGES 0.02

static inline double figure_unscaled(const PastFigure *figure, double scaled)
{
    return figure->logs ? exp(scaled) : scaled;
}

/* Gives FIGURE its fleet's series, if it has enough nodes for one. */
void fit_add_fleet(PastFigure *figure, Pool *pool);

/* Sets the levels and the noise of each of FIGURE's series. CHANCE is that of a false change in any one
 * series. */
FigureFit fit_figure(PastFigure *figure, double chance, Pool *pool);

/* Fits one series by itself, without modifying it. */
SeriesFit *fit_series(const PastFigure *figure, PastSeries *series, double chance, Pool *pool);
