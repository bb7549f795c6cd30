/* The sensors' timelines, with a line for each attempt. */
#include "report/html/chart.h"
#include "report/html/html.h"

#include <math.h>

enum { MOST_CASES = 8 };

static const struct {
    TraceKind trace;
    const char *title;
    double factor;
} sensors[] = {
    { TRACE_MACHINE_CPUS, "machine load (busy CPUs)", 1 },
    { TRACE_CPU_MHZ, "CPU clock (MHz)", 1 },
    { TRACE_CPU_WATTS, "CPU power (W)", 1 },
    { TRACE_GPU_UTILISATION, "GPU utilisation (%)", 100 },
    { TRACE_GPU_MHZ, "GPU clock (MHz)", 1 },
    { TRACE_GPU_WATTS, "GPU power (W)", 1 },
    { TRACE_GPU_CELSIUS, "GPU temperature (°C)", 1 },
};

static void add_attempt(Page *page, Chart *chart, const Step *step, const Attempt *attempt, size_t sensor)
{
    const GArray *times = telemetry_trace(attempt->telemetry, TRACE_SECONDS),
                 *values = telemetry_trace(attempt->telemetry, sensors[sensor].trace);
    if (!times || !values || attempt->beside)
        return;
    const char *which = step->attempts->len < 2 ? ""
                        : step->bench_case->team->len > 1 && attempt->node
                            ? pool_printf(page->pool, " on %s", attempt->node)
                            : pool_printf(page->pool, ", copy %d", attempt->copy);
    Line *line =
        chart_add_line(chart, pool_printf(page->pool, "attempt %ld%s", step->number + 1, which), page->pool);
    for (guint i = 0; line && i < MIN(times->len, values->len); i++) {
        Point point = { g_array_index(times, double, i),
                        { sensors[sensor].factor * g_array_index(values, double, i), NAN, NAN } };
        g_array_append_val(line->points, point);
    }
}

static bool has_timeline(const Case *bench_case)
{
    EACH(const Step, step, bench_case->steps)
        EACH(const Attempt, attempt, step->attempts)
            if (!attempt->beside && telemetry_trace(attempt->telemetry, TRACE_SECONDS))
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
                EACH(const Attempt, attempt, step->attempts)
                    if (chart.count < CHART_MOST_LINES)
                        add_attempt(page, &chart, step, attempt, sensor);
            chart_draw(page, &chart);
        }
    }
    if (count)
        page_add(page, "</div>\n");
    html_left_out(page, count - MIN(count, MOST_CASES), "cases' timelines");
}
