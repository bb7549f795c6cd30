#include "report/html/chart.h"

#include "base/quantity.h"
#include "base/text.h"
#include "report/html/axis.h"
#include "report/words.h"

#include <math.h>

enum { WIDTH = 360, HEIGHT = 220, LEFT = 62, RIGHT = 338, TOP = 26, BOTTOM = 180 };
enum { STRIP_LEFT = 26, STRIP_AXIS = 64, STRIP_HEIGHT = 96, DEEPEST_PILE = 5, MOST_NAMES = 7 };

/* The anchor that keeps a label at X inside the figure. */
static const char *anchor_at(double x)
{
    return x < WIDTH / 4.0 ? "start" : x > WIDTH * 0.75 ? "end" : "middle";
}

static void begin_figure(Page *page, const char *title, int height)
{
    const char *text = page_markup(page, title);
    page_add(page,
             "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %d %d\" role=img aria-label=\"%s\">",
             text, WIDTH, height, text);
}

static void add_number_ticks(Page *page, const Axis *x, double top, double bottom)
{
    for (int i = 0; i < axis_tick_count(x); i++) {
        double at = axis_place(x, axis_tick_value(x, i));
        svg_rule(page, "grid", at, top, at, bottom);
        svg_text(page, "middle", at, bottom + 14, axis_tick_name(page, x, i));
    }
}

Line *chart_add_line(Chart *chart, const char *name, Pool *pool)
{
    if (chart->count == CHART_MOST_LINES)
        return NULL;
    chart->lines[chart->count] = (Line){ name, pool_keep(pool, g_array_new(FALSE, FALSE, sizeof(Point)),
                                                         (GDestroyNotify)g_array_unref) };
    return &chart->lines[chart->count++];
}

static Point point_at(const Chart *chart, int line, guint i)
{
    Point point = g_array_index(chart->lines[line].points, Point, i);
    point.x = chart->x_kind == AXIS_BYTES ? log2(fmax(point.x, 1)) : point.x;
    return point;
}

static void add_x_axis(Page *page, const Chart *chart, Axis *x)
{
    if (chart->x_kind == AXIS_NUMBERS) {
        axis_settle(x);
        add_number_ticks(page, x, TOP, BOTTOM);
        return;
    }
    bool bytes = chart->x_kind == AXIS_BYTES;
    int first = (int)floor(x->least), last = (int)ceil(x->most),
        stride = (last - first) / (bytes ? AXIS_TICKS + 1 : MOST_NAMES) + 1;
    *x = (Axis){ first, last, .from = LEFT + 14, .to = RIGHT - 10 };
    for (int i = last; i >= first; i -= stride) {
        g_autofree char *name =
            bytes ? g_strdup(bytes_rounded(exp2(i)).text)
                  : text_excerpt(chart->names->pdata[i], MAX(4, 48 * stride / (last - first + 1)));
        svg_rule(page, "grid", axis_place(x, i), TOP, axis_place(x, i), BOTTOM);
        svg_text(page, "middle", axis_place(x, i), BOTTOM + 14, name);
    }
}

static void add_line(Page *page, const Chart *chart, int line, const Axis *x, const Axis *y)
{
    guint count = chart->lines[line].points->len;
    page_add(page, "<g class=\"series s%d\"><path class=curve d=\"", line);
    for (guint i = 0; i < count; i++) {
        Point point = point_at(chart, line, i);
        if (!isnan(point.y.value))
            page_add(page, "%c%.1f %.1f", i && !isnan(point_at(chart, line, i - 1).y.value) ? 'L' : 'M',
                     axis_place(x, point.x), axis_place(y, point.y.value));
    }
    page_add(page, "\"/>");
    for (guint i = 0; i < count; i++) {
        Point point = point_at(chart, line, i);
        double across = axis_place(x, point.x),
               up = isnan(point.y.value) ? BOTTOM + 6 : axis_place(y, point.y.value);
        if (!isnan(point.y.low + point.y.high))
            svg_rule(page, interval_is_vague(point.y) ? "whisker vague" : "whisker", across,
                     axis_place(y, point.y.low), across, axis_place(y, point.y.high));
        if (!isnan(point.y.value))
            page_add(page, "<circle cx=%.1f cy=%.1f r=2.5 />", across, up);
        if (point.note && !isnan(point.y.value))
            page_add(page, "<circle class=ring cx=%.1f cy=%.1f r=7 />", across, up);
        if (point.note)
            svg_text(page, pool_printf(page->pool, "strong %s", anchor_at(across)), across, up - 11,
                     point.note);
    }
    page_add(page, "</g>");
}

static void add_gates(Page *page, const Chart *chart, const Axis *y)
{
    for (size_t i = 0; i < G_N_ELEMENTS(chart->gates); i++) {
        Mark gate = chart->gates[i];
        if (!gate.name || isnan(gate.value))
            continue;
        svg_rule(page, "gate", LEFT, axis_place(y, gate.value), RIGHT, axis_place(y, gate.value));
        svg_text(page, "strong start", LEFT + 4, axis_place(y, gate.value) - 5, gate.name);
    }
}

void chart_draw(Page *page, const Chart *chart)
{
    Axis x = axis_new(LEFT, RIGHT), y = axis_new(BOTTOM, TOP);
    for (int line = 0; line < chart->count; line++)
        for (guint i = 0; i < chart->lines[line].points->len; i++) {
            Point point = point_at(chart, line, i);
            axis_include(&x, point.x);
            axis_include(&y, point.y.value);
            if (point.y.high < 2 * point.y.value) /* a wild interval must not flatten the curve */
                axis_include(&y, point.y.high);
        }
    if (isnan(x.least + y.least))
        return;
    axis_include(&y, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(chart->gates); i++)
        axis_include(&y, chart->gates[i].name ? chart->gates[i].value : NAN);
    axis_settle(&y);
    begin_figure(page, chart->title, HEIGHT);
    for (int i = 0; i < axis_tick_count(&y); i++) {
        double at = axis_place(&y, axis_tick_value(&y, i));
        svg_rule(page, "grid", LEFT, at, RIGHT, at);
        svg_text(page, "end", LEFT - 5, at + 4, axis_tick_name(page, &y, i));
    }
    add_x_axis(page, chart, &x);
    svg_text(page, "title middle", (LEFT + RIGHT) / 2.0, HEIGHT - 6, chart->x_title);
    page_add(page, "<g transform=\"rotate(-90)\">");
    svg_text(page, "title middle", -(TOP + BOTTOM) / 2.0, 12, chart->y_title);
    page_add(page, "</g>");
    add_gates(page, chart, &y);
    for (int line = 0; line < chart->count; line++)
        add_line(page, chart, line, &x, &y);
    page_add(page, "</svg>");
    for (int line = 0; line < chart->count; line++)
        if (chart->lines[line].name)
            page_add(page,
                     "<span class=key><svg viewBox=\"0 0 30 8\" class=\"series s%d\"><path class=curve "
                     "d=\"M0 4H30\"/></svg>%s</span> ",
                     line, page_markup(page, chart->lines[line].name));
    page_add(page, "</figure>\n");
}

/* Draws only a limited number of dots at each position. That keeps the page small, and still shows every
 * outlier. */
static void add_dots(Page *page, const GArray *samples, const Axis *x)
{
    int piles[WIDTH / 2] = { 0 };
    for (guint i = 0; i < samples->len; i++) {
        double at = axis_place(x, g_array_index(samples, double, i));
        int pile = (int)at / 2, height = piles[pile]++;
        if (height < DEEPEST_PILE)
            page_add(page, "<circle class=sample cx=%.1f cy=%d r=3 />", at,
                     STRIP_AXIS - 26 + (pile + height) * 2 % DEEPEST_PILE * 5);
    }
}

void strip_draw(Page *page, const Strip *strip)
{
    Axis x = axis_new(STRIP_LEFT, WIDTH - STRIP_LEFT);
    Interval interval = strip->interval;
    for (guint i = 0; i < strip->samples->len; i++)
        axis_include(&x, g_array_index(strip->samples, double, i));
    for (size_t i = 0; i < G_N_ELEMENTS(strip->marks); i++)
        axis_include(&x, strip->marks[i].name ? strip->marks[i].value : NAN);
    axis_include(&x, interval.low);
    axis_include(&x, interval.high);
    axis_settle(&x);
    begin_figure(page, strip->title, STRIP_HEIGHT);
    add_number_ticks(page, &x, STRIP_AXIS - 32, STRIP_AXIS);
    svg_text(page, "title middle", WIDTH / 2.0, STRIP_HEIGHT - 3,
             *strip->unit ? strip->unit : "no unit was given");
    if (!isnan(interval.low + interval.high))
        page_add(page, "<rect class=interval x=%.1f y=%d width=%.1f height=28 />",
                 axis_place(&x, interval.low), STRIP_AXIS - 30,
                 axis_place(&x, interval.high) - axis_place(&x, interval.low));
    svg_rule(page, "median", axis_place(&x, interval.value), STRIP_AXIS - 32, axis_place(&x, interval.value),
             STRIP_AXIS);
    add_dots(page, strip->samples, &x);
    for (size_t i = 0; i < G_N_ELEMENTS(strip->marks); i++) {
        Mark mark = strip->marks[i];
        if (!mark.name || isnan(mark.value))
            continue;
        double at = axis_place(&x, mark.value), top = mark.gate ? 27 : 13;
        svg_rule(page, mark.gate ? "gate" : "reference", at, top + 2, at, STRIP_AXIS);
        svg_text(page, pool_printf(page->pool, "strong %s", anchor_at(at)), at, top - 1, mark.name);
    }
    page_add(page, "</svg></figure>\n");
}
