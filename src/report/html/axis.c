#include "report/html/axis.h"

#include <math.h>

Axis axis_new(double from, double to)
{
    return (Axis){ NAN, NAN, .from = from, .to = to };
}

void axis_include(Axis *axis, double value)
{
    if (fabs(value) < 1e150) {
        axis->least = fmin(axis->least, value);
        axis->most = fmax(axis->most, value);
    }
}

void axis_settle(Axis *axis)
{
    axis_include(axis, isnan(axis->least) ? 0 : axis->least);
    double size = fmax(fabs(axis->least), fabs(axis->most)), span = axis->most - axis->least;
    double rough = fmax(span > 0 ? span
                        : size   ? size / 10
                                 : 1,
                        fmax(size * 1e-4, 1e-150)) /
                   AXIS_TICKS,
           power = pow(10, floor(log10(rough)));
    axis->step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    axis->least = (floor(axis->least / axis->step) - (!span && size)) * axis->step;
    axis->most = (ceil(axis->most / axis->step) + !span) * axis->step;
}

double axis_place(const Axis *axis, double value)
{
    double share = axis->most > axis->least ? (value - axis->least) / (axis->most - axis->least) : 0.5;
    return axis->from + (axis->to - axis->from) * CLAMP(share, 0, 1);
}

int axis_tick_count(const Axis *axis)
{
    return (int)lround((axis->most - axis->least) / axis->step) + 1;
}

double axis_tick_value(const Axis *axis, int tick)
{
    return (round(axis->least / axis->step) + tick) * axis->step;
}

const char *axis_tick_name(Page *page, const Axis *axis, int tick)
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T" };
    int power = (int)CLAMP(floor(log10(fmax(fabs(axis->least), fabs(axis->most)) / 10) / 3), 0, 4);
    double value = axis_tick_value(axis, tick) / pow(1000, power);
    return pool_printf(page->pool, "%g%s", value + 0.0, value ? prefixes[power] : "");
}

void svg_text(Page *page, const char *class, double x, double y, const char *text)
{
    page_add(page, "<text class=\"%s\" x=%.0f y=%.0f>%s</text>", class, x, y, page_markup(page, text));
}

void svg_rule(Page *page, const char *class, double x1, double y1, double x2, double y2)
{
    page_add(page, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", class, x1, y1, x2, y2);
}
