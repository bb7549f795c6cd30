/* Plots of figures over time. Their runs are evenly spaced, whatever their dates. */
#pragma once

#include "report/history.h"

/* The fleet's series within the range of its nodes, with those that stand apart; or else a few nodes. */
void history_plot_figure(Page *page, const PastFigure *figure);

/* A small plot for each of SERIES, all on one scale. */
void history_plot_nodes(Page *page, const PastFigure *figure, const GPtrArray *series);
