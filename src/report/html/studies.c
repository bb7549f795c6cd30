/* Sweep curves and the interference matrix. */
#include "base/text.h"
#include "report/html/chart.h"
#include "report/html/html.h"

#include <math.h>

enum { MOST_SWEEPS = 40, LONGEST_TITLE = 24 };

static void add_curve(Page *page, const Sweep *sweep)
{
    g_autofree char *unit = sweep_unit(sweep);
    GPtrArray *names = pool_array(page->pool);
    Chart chart = { words_sweep_title(page, sweep), words_point(page, sweep, NULL),
                    unit ? unit : sweep->metric->name, AXIS_NAMES, names };
    Line *line = chart_add_line(&chart, NULL, page->pool);
    EACH(const SweepPoint, point, sweep->points) {
        Point drawn = { point_index, point->throughput,
                        isnan(point->throughput.value) ? case_outcome(point->result)
                        : point != sweep->answer       ? NULL
                        : sweep->sizes                 ? "recommended"
                                                       : "best" };
        g_ptr_array_add(names, (void *)words_point(page, sweep, point));
        g_array_append_val(line->points, drawn);
    }
    chart_draw(page, &chart);
}

void html_sweeps(Page *page, const Result *result)
{
    EACH(const Sweep, sweep, result->sweeps) {
        if (sweep_index == MOST_SWEEPS) {
            html_left_out(page, result->sweeps->len - MOST_SWEEPS, "sweeps");
            break;
        }
        html_heading(page, pool_printf(page->pool, "Sweep of %s", sweep->label));
        html_text(page, "p", words_sweep_answer(page, result, sweep));
        if (sweep_recommended(sweep))
            html_text(page, "pre", words_sweep_block(page, sweep));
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
