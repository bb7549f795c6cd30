/* The ratios of a comparison, sweep curves and the interference matrix. */
#include "base/text.h"
#include "report/html/chart.h"
#include "report/html/html.h"

#include <math.h>

enum { MOST_SWEEPS = 40, MOST_CONTRASTS = 40, LONGEST_TITLE = 24 };

static void add_ratios(Page *page, const Contrast *contrast, double threshold)
{
    for (guint i = 0; i < contrast->ratios->len; i++)
        if (!isfinite(g_array_index(contrast->ratios, double, i)))
            return;
    Strip strip = { pool_printf(page->pool, "%s of %s over that of %s, in each round", contrast->metric->name,
                                contrast->result->bench_case->label, contrast->base->bench_case->label),
                    "ratio",
                    contrast->ratios,
                    contrast->ratio,
                    { { "base", 1 },
                      { "gate", threshold ? ratio_of_loss(contrast->metric, threshold) : NAN, true } } };
    if (contrast->ratios->len < FEWEST_FOR_RANKS && interval_is_vague(contrast->ratio))
        strip.interval.low = strip.interval.high = NAN;
    strip_draw(page, &strip);
}

void html_contrasts(Page *page, const Result *result)
{
    if (!result->contrasts->len)
        return;
    typeset_contrasts(page, &html_typesetter, result);
    page_add(page, "<div class=figures>\n");
    EACH(const Contrast, each, result->contrasts)
        if (each_index < MOST_CONTRASTS)
            add_ratios(page, each, result->record->suite->fail_on_regression);
    page_add(page, "</div>\n");
}

/* A chart with a place for each point, and no line yet. */
static Chart chart_of_points(Page *page, const Sweep *sweep, const char *title, const char *y_title)
{
    GPtrArray *names = pool_array(page->pool);
    EACH(const SweepPoint, point, sweep->points)
        g_ptr_array_add(names, (void *)words_point(page, sweep, point));
    return (Chart){ title, words_point(page, sweep, NULL), y_title, AXIS_NAMES, names };
}

static const char *note_on(const Sweep *sweep, const SweepPoint *point, double value)
{
    return isnan(value)             ? case_outcome(point->result)
           : point != sweep->answer ? NULL
           : sweep->sizes           ? "recommended"
                                    : "best";
}

static void add_curve(Page *page, const Sweep *sweep)
{
    g_autofree char *unit = sweep_unit(sweep);
    Chart chart = chart_of_points(page, sweep, words_sweep_title(page, sweep), unit ?: sweep->metric->name);
    Line *line = chart_add_line(&chart, NULL, page->pool);
    EACH(const SweepPoint, point, sweep->points) {
        Point drawn = { point_index, point->throughput, note_on(sweep, point, point->throughput.value) };
        g_array_append_val(line->points, drawn);
    }
    chart_draw(page, &chart);
}

static void add_gated_curve(Page *page, const Sweep *sweep, const MetricResult *metric)
{
    Chart chart =
        chart_of_points(page, sweep, pool_printf(page->pool, "%s of %s", metric->name, sweep->label),
                        metric->unit ?: metric->name);
    chart.gates[0] = (Mark){ "min", metric->declared->min };
    chart.gates[1] = (Mark){ "max", metric->declared->max };
    Line *line = chart_add_line(&chart, NULL, page->pool);
    EACH(const SweepPoint, point, sweep->points) {
        const MetricResult *own = point->result->measured ? case_metric(point->result, metric->name) : NULL;
        Interval figure = own ? own->interval : interval_unknown;
        Point drawn = { point_index, figure, note_on(sweep, point, figure.value) };
        g_array_append_val(line->points, drawn);
    }
    chart_draw(page, &chart);
}

static void add_plain_point(Line *line, guint place, double value)
{
    Point drawn = { place, { value, NAN, NAN } };
    g_array_append_val(line->points, drawn);
}

static void add_use(Page *page, const Sweep *sweep)
{
    Chart chart = chart_of_points(page, sweep, "CPUs used", "CPUs");
    Line *server = chart_add_line(&chart, sweep->server->name, page->pool),
         *client = chart_add_line(&chart, sweep->workload->name, page->pool);
    bool limited = ((const SweepPoint *)sweep->points->pdata[0])->resources.cpus;
    Line *quota =
        limited
            ? chart_add_line(&chart, pool_printf(page->pool, "quota of %s", sweep->server->name), page->pool)
            : NULL;
    EACH(const SweepPoint, point, sweep->points) {
        add_plain_point(server, point_index, point->server.cpus);
        add_plain_point(client, point_index, point->server.client_cpus);
        if (quota)
            add_plain_point(quota, point_index, point->resources.cpus);
    }
    chart_draw(page, &chart);
}

static void add_server(Page *page, const Sweep *sweep)
{
    html_sheet(page, sheet_of_sweep(page, sweep));
    page_add(page, "<div class=figures>\n");
    EACH(const MetricResult, metric, gated_metrics(page, sweep))
        add_gated_curve(page, sweep, metric);
    if (!sweep->by_gates && sweep->metric)
        add_curve(page, sweep);
    add_use(page, sweep);
    page_add(page, "</div>\n");
}

void html_sweeps(Page *page, const Result *result)
{
    EACH(const Sweep, sweep, result->sweeps) {
        if (sweep_index == MOST_SWEEPS) {
            html_left_out(page, result->sweeps->len - MOST_SWEEPS, "sweeps");
            break;
        }
        html_heading(page, pool_printf(page->pool, "Sweep of %s",
                                       sweep->server ? words_server_title(page, sweep) : sweep->label));
        html_text(page, "p", words_sweep_answer(page, result, sweep));
        if (sweep_recommended(sweep))
            html_text(page, "pre", words_sweep_block(page, sweep));
        if (sweep->server) {
            add_server(page, sweep);
            continue;
        }
        page_add(page, "<div class=beside>");
        if (sweep->metric)
            add_curve(page, sweep);
        html_sheet(page, sheet_of_sweep(page, sweep));
        page_add(page, "</div>\n");
    }
}

/* Only a cell that is proven harmful has a colour, which grows to its full strength at 2. */
static void add_cell(Page *page, const Slowdown *slowdown)
{
    SlowdownKind kind = slowdown ? slowdown->kind : SLOWDOWN_UNMEASURED;
    page_add(page, "<td class=%s", slowdown_kind_names[kind]);
    if (kind == SLOWDOWN_HARMFUL)
        page_add(page, " style=\"--heat:%.2f\"", CLAMP(slowdown->factor.value - 1, 0.2, 1));
    page_add(page, ">%s", words_matrix_cell(page, slowdown, "×"));
}

static void add_matrix(Page *page, const Result *result)
{
    SlowdownMatrix matrix = matrix_of_slowdowns(page, result);
    if (matrix.rows->len == 0)
        return;
    page_add(page, "<div class=scroll><table class=matrix>");
    if (words_matrix_legend(result))
        page_add(page, "<caption>%s</caption>", words_matrix_legend(result));
    page_add(page, "<tr><th>victim \\ beside");
    EACH(const char, name, matrix.neighbours) {
        g_autofree char *title = text_excerpt(name, LONGEST_TITLE);
        page_add(page, "<th>%s", page_markup(page, title));
    }
    EACH(const SlowdownRow, row, matrix.rows) {
        page_add(page, "<tr><th>%s", page_markup(page, row->alone->bench_case->label));
        for (guint i = 0; i < row->cells->len; i++)
            add_cell(page, row->cells->pdata[i]);
    }
    page_add(page, "</table></div>\n");
}

void html_interference(Page *page, const Result *result)
{
    if (!result->slowdowns->len)
        return;
    html_heading(page, "Slowdown beside a neighbour");
    html_text(page, "p", words_slowdown_answer(page, result));
    page_add(page, "<div class=beside>");
    add_matrix(page, result);
    html_sheet(page, sheet_of_slowdowns(page, result));
    page_add(page, "</div>\n");
}
