/* The table of cases, and each metric's samples. */
#include "report/html/chart.h"
#include "report/html/html.h"

#include <math.h>

enum { MOST_ROWS = 10000, MOST_STRIPS = 60 };

static void add_strip(Page *page, const CaseResult *result, const MetricResult *metric)
{
    Scale scale = scale_of(metric->unit, metric->interval.value);
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < metric->samples->len; i++)
        g_array_append_vals(samples, &(double){ g_array_index(metric->samples, double, i) / scale.divisor },
                            1);
    bool vague = metric_is_vague(metric, metric->interval);
    Strip strip = { pool_printf(page->pool, "%s: %s, %s is better%s", result->bench_case->label, metric->name,
                                better_names[metric->better], vague ? " (too few runs for an interval)" : ""),
                    scale.unit, samples, scale_interval(scale, metric->interval) };
    if (vague) /* its band would squeeze every sample into one spot */
        strip.interval.low = strip.interval.high = NAN;
    const Metric *declared = metric->declared;
    if (declared) {
        strip.marks[0] =
            (Mark){ "reference", declared->reference ? declared->reference / scale.divisor : NAN };
        strip.marks[1] = (Mark){ "min", declared->min / scale.divisor, true };
        strip.marks[2] = (Mark){ "max", declared->max / scale.divisor, true };
    }
    /* With several copies the samples are sums, while the floor is for one copy, so the floor is not
     * drawn. */
    if (metric->expectation.basis && !metric->copy_count && isnan(strip.marks[1].value))
        strip.marks[1] = (Mark){ metric->better == BETTER_LOWER ? "ceiling" : "floor",
                                 metric->expectation.limit / scale.divisor, true };
    strip_draw(page, &strip);
}

/* A single dot with no limit or reference beside it says no more than the table does. */
static bool is_worth_drawing(const MetricResult *metric)
{
    bool marked = metric->gated || metric_has_reference(metric);
    return marked ? metric->samples->len : metric->primary && metric->samples->len > 1;
}

void html_metrics(Page *page, const Result *result, const GPtrArray *cases)
{
    if (!cases->len)
        return;
    html_heading(page, "Metrics");
    html_sheet(page, sheet_of_cases(page, result, MOST_ROWS));
    guint count = 0;
    page_add(page, "<div class=figures>\n");
    EACH(const CaseResult, each, cases) {
        bool among_peers = result->record->suite->fleet.enabled && each->verdict == VERDICT_PASS;
        if (!among_peers)
            EACH(const MetricResult, metric, each->metrics)
                if (is_worth_drawing(metric) && count++ < MOST_STRIPS)
                    add_strip(page, each, metric);
    }
    page_add(page, "</div>\n");
    if (count)
        page_add(
            page,
            "<p class=note>A dot is a run, the bar their median, and the band its 95%% interval. %s</p>\n",
            WORDS_OF_INTERVALS);
    html_left_out(page, count - MIN(count, MOST_STRIPS), "metrics' samples");
}
