/* Sweep curves and the interference matrix. */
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
                        isnan(point->throughput.value)                ? case_outcome(point->result)
                        : point == sweep->recommended                 ? "recommended"
                        : point == sweep->best && !sweep->recommended ? "best"
                                                                      : NULL };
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
        if (sweep->recommended)
            html_text(page, "pre", words_sweep_block(page, sweep));
        page_add(page, "<div class=beside>");
        if (sweep->metric)
            add_curve(page, sweep);
        html_sheet(page, sheet_of_sweep(page, sweep));
        page_add(page, "</div>\n");
    }
}

/* One hue, from nothing at 1 to full at 2 and beyond. */
static void add_matrix(Page *page, Sheet matrix)
{
    page_add(page, "<div class=scroll><table class=matrix>");
    EACH(const char *, cells, matrix.rows) {
        page_add(page, "<tr>");
        for (int i = 0; matrix.alignment[i]; i++)
            if (cells_index && i)
                page_add(page, "<td style=\"--heat:%.2f\">%s%s",
                         CLAMP(g_ascii_strtod(cells[i], NULL) - 1, 0, 1), cells[i],
                         g_ascii_isdigit(*cells[i]) ? "×" : "");
            else
                page_add(page, "<th>%s", page_markup(page, cells[i]));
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
    Sheet matrix = sheet_of_matrix(page, result, LONGEST_TITLE);
    if (matrix.rows->len)
        add_matrix(page, matrix);
    html_sheet(page, sheet_of_slowdowns(page, result));
    page_add(page, "</div>\n");
}
