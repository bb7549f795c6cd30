/* Metrics that are named after a message size, such as busbw_32MiB, against that size. */
#include "base/quantity.h"
#include "report/html/chart.h"
#include "report/html/html.h"

#include <math.h>

enum { MOST_CHARTS = 24 };

static const struct {
    const char *prefix, *title;
} families[] = { { "busbw_", "bus bandwidth" }, { "bandwidth_", "bandwidth" }, { "latency_", "latency" } };

/* Adds a line unless the case has fewer than two sizes. */
static void add_case(Page *page, Chart *chart, const CaseResult *result, size_t family)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(Point));
    EACH(const MetricResult, metric, result->metrics) {
        const char *prefix = families[family].prefix;
        Point point = { g_str_has_prefix(metric->name, prefix) ? size_named(metric->name + strlen(prefix))
                                                               : NAN,
                        metric->interval };
        if (isnan(point.x))
            continue;
        g_array_append_val(points, point);
        chart->y_title =
            pool_printf(page->pool, "%s (%s)", families[family].title, metric->unit ?: "no unit");
    }
    g_array_sort(points, compare_doubles);
    Line *line = points->len > 1 ? chart_add_line(chart, result->bench_case->label, page->pool) : NULL;
    if (line)
        g_array_append_vals(line->points, points->data, points->len);
}

void html_bandwidth(Page *page, const GPtrArray *cases)
{
    guint charts = 0;
    g_autoptr(GPtrArray) workloads = g_ptr_array_new();
    EACH(const CaseResult, each, cases)
        if (!g_ptr_array_find(workloads, each->bench_case->workload, NULL))
            g_ptr_array_add(workloads, (void *)each->bench_case->workload);
    EACH(const Workload, workload, workloads)
        for (size_t family = 0; family < G_N_ELEMENTS(families); family++) {
            Chart chart = { workload->name, "message size", .x_kind = AXIS_BYTES };
            EACH(const CaseResult, each, cases)
                if (each->bench_case->workload == workload && chart.count < CHART_MOST_LINES)
                    add_case(page, &chart, each, family);
            if (chart.count && !charts)
                page_add(page, "<h2>By message size</h2>\n<div class=figures>\n");
            if (chart.count && charts++ < MOST_CHARTS)
                chart_draw(page, &chart);
        }
    if (charts)
        page_add(page, "</div>\n<p class=note>Each has up to %d cases, those that did not pass first.</p>\n",
                 CHART_MOST_LINES);
    html_left_out(page, charts - MIN(charts, MOST_CHARTS), "curves");
}
