#include "report/html/history-plots.h"

#include "base/quantity.h"
#include "base/text.h"
#include "report/html/axis.h"
#include "report/html/chart.h"

#include <math.h>

/* The paths use whole numbers, in units that are finer than a pixel, because whole numbers make the shortest
 * SVG. */
enum { ACROSS = 730, DOWN = 99, LONGEST_GAP = 3 };
enum { WIDTH = 520, HEIGHT = 190, LEFT = 54, RIGHT = 510, TOP = 8, BOTTOM = 166 };

/* A plot spans at least this share of its level, so that a steady figure looks flat. */
#define LEAST_SPAN 0.06

typedef struct {
    Page *page;
    const PastFigure *figure;
    double divisor;
    Axis y;
    bool roomy; /* each run has a place of its own */
    int across;
} Plot;

/* One wild run must not flatten all the others, so far outliers are left off the scale. */
static void include_series(Plot *plot, const PastSeries *series)
{
    for (guint i = 0; i < series->values->len; i++) {
        const PastValue *value = past_value(series, i);
        double reach =
            isnan(series->noise) ? INFINITY : fmax(5 * series->noise, LEAST_SPAN / 2) * fabs(value->level);
        bool recent = i + 5 >= series->values->len;
        axis_include(&plot->y, (recent || !plot->figure->logs
                                    ? value->value
                                    : CLAMP(value->value, value->level - reach, value->level + reach)) /
                                   plot->divisor);
    }
}

static Plot plot_new(Page *page, const PastFigure *figure)
{
    int gaps = MAX(1, (int)figure->runs->len - 1);
    Plot plot = { page, figure, scale_of_figure(figure).divisor, axis_new(DOWN, 0), gaps <= ACROSS };
    plot.across = plot.roomy ? gaps : ACROSS;
    EACH(const PastSeries, series, figure->series)
        include_series(&plot, series);
    double middle = (plot.y.least + plot.y.most) / 2;
    axis_include(&plot.y, middle * (1 - LEAST_SPAN / 2));
    axis_include(&plot.y, middle * (1 + LEAST_SPAN / 2));
    axis_settle(&plot.y);
    return plot;
}

static int x_of(const Plot *plot, guint column)
{
    return plot->roomy ? (int)column : (int)((guint64)column * ACROSS / MAX(1, plot->figure->runs->len - 1));
}

static int y_of(const Plot *plot, double value)
{
    return (int)lround(axis_place(&plot->y, value / plot->divisor));
}

/* Where a path has got to. */
typedef struct {
    GString *out;
    int x, y;
} Pen;

static void append_number(GString *out, int number)
{
    char digits[12], *start = digits + sizeof digits;
    for (int rest = ABS(number); rest || start == digits + sizeof digits; rest /= 10)
        *--start = (char)('0' + rest % 10);
    *--start = number < 0 ? '-' : ' ';
    g_string_append_len(out, start, digits + sizeof digits - start);
}

/* Moving the pen without drawing a line still leaves a dot, so that an isolated run shows. */
static void pen_to(Pen *pen, int x, int y, bool draws)
{
    if (!draws) {
        g_string_append_printf(pen->out, "M%d %dl0 0", x, y);
    } else if (x != pen->x || y != pen->y) {
        append_number(pen->out, x - pen->x);
        append_number(pen->out, y - pen->y);
    }
    pen->x = x;
    pen->y = y;
}

static bool follows_on(const PastSeries *series, guint i)
{
    return i > 0 && past_value(series, i)->column - past_value(series, i - 1)->column <= LONGEST_GAP;
}

static void add_values(const Plot *plot, const PastSeries *series)
{
    Pen pen = { plot->page->out };
    page_add(plot->page, "<path class=values d=\"");
    for (guint i = 0; i < series->values->len; i++)
        pen_to(&pen, x_of(plot, past_value(series, i)->column), y_of(plot, past_value(series, i)->value),
               follows_on(series, i));
    page_add(plot->page, "\"/>");
}

static void add_levels(const Plot *plot, const PastSeries *series)
{
    Pen pen = { plot->page->out };
    guint count = series->values->len;
    page_add(plot->page, "<path class=level d=\"");
    for (guint i = 0; i < count; i++) {
        const PastValue *value = past_value(series, i);
        bool within = follows_on(series, i) && i + 1 < count && follows_on(series, i + 1);
        /* Only the corners need drawing, since a level is straight, and so is a slope on a logarithmic
         * scale. */
        if (!within ||
            fabs(value[-1].level + value[1].level - 2 * value->level) > 1e-5 * fabs(value->level) ||
            i % 32 == 0)
            pen_to(&pen, x_of(plot, value->column), y_of(plot, value->level), follows_on(series, i));
    }
    page_add(plot->page, "\"/>");
}

static void add_marks(const Plot *plot, const PastSeries *series)
{
    for (guint i = 0; i < series->values->len; i++) {
        const PastValue *value = past_value(series, i);
        if (value->change && !value->change->gradual)
            page_add(plot->page, "<path class=\"mark%s\" d=\"M%.1f 0V%d\"/>",
                     value->change->test_changed ? " test" : "", x_of(plot, value->column) - 0.5, DOWN);
    }
}

static void add_series(const Plot *plot, const PastSeries *series, int colour)
{
    page_add(plot->page, "<g class=\"series s%d\">", colour);
    add_values(plot, series);
    if (!isnan(series->noise))
        add_levels(plot, series);
    add_marks(plot, series);
    page_add(plot->page, "</g>");
}

/* Shades each run from the 10th to the 90th percentile of its nodes. */
static void add_band(const Plot *plot)
{
    const PastFigure *figure = plot->figure;
    g_autofree guint *next = g_new0(guint, figure->series->len);
    g_autofree double *values = g_new(double, figure->series->len);
    page_add(plot->page, "<path class=band d=\"");
    for (guint column = 0; column < figure->runs->len; column++) {
        guint count = 0;
        EACH(const PastSeries, series, figure->series)
            if (next[series_index] < series->values->len &&
                past_value(series, next[series_index])->column == column)
                values[count++] = past_value(series, next[series_index]++)->value;
        qsort(values, count, sizeof *values, compare_doubles);
        if (count > 1)
            page_add(plot->page, "M%d %dV%d", x_of(plot, column), y_of(plot, values[count / 10]),
                     y_of(plot, values[count - 1 - count / 10]));
    }
    page_add(plot->page, "\"/>");
}

static void add_frame(const Plot *plot)
{
    Page *page = plot->page;
    Axis y = plot->y;
    y.from = BOTTOM;
    y.to = TOP;
    for (int i = 0; i < axis_tick_count(&y); i++) {
        double at = axis_place(&y, axis_tick_value(&y, i));
        svg_rule(page, "grid", LEFT, at, RIGHT, at);
        svg_text(page, "end", LEFT - 5, at + 4, axis_tick_name(page, &y, i));
    }
    const GPtrArray *runs = plot->figure->runs;
    guint gaps = runs->len - 1, ticks = MIN(gaps, 4);
    const PastRun *first = runs->pdata[0], *last = runs->pdata[gaps];
    bool by_time = last->started - first->started < 86400;
    for (guint tick = 0; tick <= ticks; tick++) {
        guint column = ticks ? gaps * tick / ticks : 0;
        double at = LEFT + (double)(RIGHT - LEFT) * x_of(plot, column) / plot->across;
        g_autofree char *date = text_date(((PastRun *)runs->pdata[column])->started);
        svg_rule(page, "grid", at, TOP, at, BOTTOM + 4);
        svg_text(page,
                 tick == 0       ? "start"
                 : tick == ticks ? "end"
                                 : "middle",
                 at, BOTTOM + 17,
                 by_time && gaps ? strchr(date, 'T') + 1 : pool_printf(page->pool, "%.10s", date));
    }
}

static void open_paths(const Plot *plot, const char *attributes)
{
    page_add(plot->page, "<svg class=past %sviewBox=\"0 0 %d %d\" preserveAspectRatio=none>", attributes,
             plot->across, DOWN);
}

void history_plot_figure(Page *page, const PastFigure *figure)
{
    Plot plot = plot_new(page, figure);
    const char *unit = scale_of_figure(figure).unit,
               *title = page_markup(page, pool_printf(page->pool, "%s%s%s; %s is better",
                                                      words_figure(page, figure), *unit ? ", in " : "", unit,
                                                      better_names[figure->better]));
    GPtrArray *drawn = pool_array(page->pool);
    if (figure->fleet)
        g_ptr_array_add(drawn, figure->fleet);
    EACH(PastSeries, series, figure->series)
        if ((series->apart || (!figure->fleet && figure->series->len <= CHART_MOST_LINES)) &&
            drawn->len < CHART_MOST_LINES)
            g_ptr_array_add(drawn, series);
    if (drawn->len == 0)
        g_ptr_array_add(drawn, figure->series->pdata[0]);
    page_add(page,
             "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %d %d\" role=img aria-label=\"%s\">",
             title, WIDTH, HEIGHT, title);
    add_frame(&plot);
    open_paths(&plot, pool_printf(page->pool, "x=%d y=%d width=%d height=%d ", LEFT, TOP, RIGHT - LEFT,
                                  BOTTOM - TOP));
    if (figure->fleet)
        add_band(&plot);
    for (guint i = drawn->len; i-- > 0;)
        add_series(&plot, drawn->pdata[i], (int)i);
    page_add(page, "</svg></svg>");
    EACH(const PastSeries, series, drawn)
        page_add(page, "<span class=\"key series s%u\"><i></i>%s</span> ", series_index,
                 page_markup(page, series->node));
    page_add(page, "</figure>\n");
}

void history_plot_nodes(Page *page, const PastFigure *figure, const GPtrArray *series)
{
    Plot plot = plot_new(page, figure);
    page_add(page, "<div class=nodes>");
    EACH(const PastSeries, each, series) {
        page_add(page, "<div%s><span>%s</span> <span>%s %s</span>", each->apart ? " class=apart" : "",
                 page_markup(page, each->node),
                 page_number(page, past_latest(each)->value / plot.divisor, PAGE_DIGITS),
                 *words_series_change(page, each)
                     ? pool_printf(page->pool, "(%s)", words_series_change(page, each))
                     : "");
        open_paths(&plot, "");
        add_series(&plot, each, each->apart);
        page_add(page, "</svg></div>\n");
    }
    page_add(page, "</div>");
}
