/* Finding the levels of all the series of one figure. */
#pragma once

#include "history/levels.h"
#include "model/history.h"

#include <math.h>

typedef struct {
    PastSeries *series;
    double *scaled; /* its values, or their logarithms if the figure has those */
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

/* Each series gets a false change with CHANCE. This sets their levels and their noise. */
FigureFit fit_figure(PastFigure *figure, double chance, Pool *pool);

/* One series by itself, which is left as it is. */
SeriesFit *fit_series(const PastFigure *figure, PastSeries *series, double chance, Pool *pool);
