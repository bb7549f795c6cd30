/* The sensors' timelines, with a line for each attempt. */
#include "report/html/chart.h"
#include "report/html/html.h"

#include <math.h>

enum { MOST_CASES = 8 };

static const struct {
    const char *key, *title;
    double factor;
} sensors[] = {
    { "machine_cpus", "machine load (busy CPUs)", 1 },
    { "cpu_mhz", "CPU clock (MHz)", 1 },
    { "cpu_watts", "CPU power (W)", 1 },
    { "gpu_utilisation", "GPU utilisation (%)", 100 },
    { "gpu_mhz", "GPU clock (MHz)", 1 },
    { "gpu_watts", "GPU power (W)", 1 },
    { "gpu_celsius", "GPU temperature (°C)", 1 },
};

static void add_attempt(Page *page, Chart *chart, const Step *step, const Attempt *attempt, size_t sensor)
{
    const json_t *timeline = json_at(attempt->notes, "telemetry.timeline"),
                 *values = json_at(timeline, sensors[sensor].key);
    if (!json_array_size(values) || attempt->beside)
        return;
    const char *which = step->attempts->len < 2 ? ""
                        : step->bench_case->team->len > 1 && attempt->node
                            ? pool_printf(page->pool, " on %s", attempt->node)
                            : pool_printf(page->pool, ", copy %d", attempt->copy);
    Line *line =
        chart_add_line(chart, pool_printf(page->pool, "attempt %ld%s", step->number + 1, which), page->pool);
    for (size_t i = 0; line && i < json_array_size(values); i++) {
        Point point = { json_number_value(json_array_get(json_at(timeline, "seconds"), i)),
                        { sensors[sensor].factor * json_figure_value(json_array_get(values, i)), NAN, NAN } };
        g_array_append_val(line->points, point);
    }
}

static bool has_timeline(const Case *bench_case)
{
    EACH(const Step, step, bench_case->steps)
        EACH(const Attempt, attempt, step->attempts)
            if (!attempt->beside && json_at(attempt->notes, "telemetry.timeline.seconds"))
                return true;
    return false;
}

void html_telemetry(Page *page, const GPtrArray *cases)
{
    guint count = 0;
    EACH(const CaseResult, each, cases) {
        if (!has_timeline(each->bench_case) || count++ >= MOST_CASES)
            continue;
        if (count == 1)
            page_add(page, "<h2>Telemetry</h2>\n<div class=figures>\n");
        for (size_t sensor = 0; sensor < G_N_ELEMENTS(sensors); sensor++) {
            Chart chart = { each->bench_case->label, "time (s)", sensors[sensor].title };
            EACH(const Step, step, each->bench_case->steps)
                EACH(const Attempt, attempt, chart.count < CHART_MOST_LINES ? step->attempts : NULL)
                    add_attempt(page, &chart, step, attempt, sensor);
            chart_draw(page, &chart);
        }
    }
    if (count)
        page_add(page, "</div>\n");
    html_left_out(page, count - MIN(count, MOST_CASES), "cases' timelines");
}
