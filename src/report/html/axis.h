/* The axes of plots, and the two SVG elements that draw them. */
#pragma once

#include "report/page.h"

enum { AXIS_TICKS = 4 }; /* about how many steps an axis has */

/* From figures to pixels. */
typedef struct {
    double least, most, step;
    double from, to;
} Axis;

Axis axis_new(double from, double to);
void axis_include(Axis *axis, double value);

/* Widens the axis so that it ends on ticks, which are 1, 2 or 5 times a power of ten apart. */
void axis_settle(Axis *axis);

double axis_place(const Axis *axis, double value); /* a value beyond it is put at its end */
int axis_tick_count(const Axis *axis);
double axis_tick_value(const Axis *axis, int tick);
const char *axis_tick_name(Page *page, const Axis *axis, int tick);

void svg_text(Page *page, const char *class, double x, double y, const char *text);
void svg_rule(Page *page, const char *class, double x1, double y1, double x2, double y2);
