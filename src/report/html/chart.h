/* Plots, as SVG figures that are narrow enough for a phone. Colours and dashes come from report.css. */
#pragma once

#include "report/page.h"

enum { CHART_MOST_LINES = 6 };

typedef struct {
    double x;
    Interval y;       /* a NaN value leaves a gap */
    const char *note; /* written beside it, or NULL; a point that has one is also ringed */
} Point;

typedef struct {
    const char *name;
    GArray *points; /* of Point, in order of x */
} Line;

typedef enum { AXIS_NUMBERS, AXIS_BYTES, AXIS_NAMES } AxisKind;

/* A limit or a reference that is drawn across the samples. It is not drawn if its value is NaN. */
typedef struct {
    const char *name;
    double value;
    bool gate;
} Mark;

typedef struct {
    const char *title, *x_title, *y_title;
    AxisKind x_kind;        /* bytes are on a log scale */
    const GPtrArray *names; /* for AXIS_NAMES: of x = 0, 1, ... */
    Line lines[CHART_MOST_LINES];
    int count;
    Mark gates[2]; /* drawn across it, if they have a name */
} Chart;

/* NULL if the chart is full. */
Line *chart_add_line(Chart *chart, const char *name, Pool *pool);
void chart_draw(Page *page, const Chart *chart);

/* Samples along one axis. All figures are in UNIT. */
typedef struct {
    const char *title, *unit;
    const GArray *samples;
    Interval interval;
    Mark marks[3];
} Strip;

void strip_draw(Page *page, const Strip *strip);
