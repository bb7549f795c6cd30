/* A comparison as one page. */
#include "report/comparison.h"
#include "report/claims.h"
#include "report/html/chart.h"
#include "report/html/html.h"
#include "report/report.h"

#include <math.h>

enum { MOST_ITEMS = 100, MOST_PLOTS = 24 };

static void add_list(Page *page, const char *title, const GPtrArray *items)
{
    if (items->len == 0)
        return;
    html_text(page, "h3", title);
    html_list(page, items, MOST_ITEMS);
}

static void add_samples(Page *page, Chart *chart, const char *name, const MetricResult *metric, Scale scale)
{
    Line *line = chart_add_line(chart, name, page->pool);
    for (guint i = 0; i < metric->samples->len; i++) {
        Point point = { i + 1, { g_array_index(metric->samples, double, i) / scale.divisor, NAN, NAN } };
        g_array_append_val(line->points, point);
    }
}

/* Those that changed come first, since a fleet has more metrics than there is room for. */
static void add_plots(Page *page, const ComparedRun *run)
{
    guint count = 0;
    page_add(page, "<div class=figures>\n");
    for (int changed = 1; changed >= 0; changed--)
        EACH(const Change, change, run->changes) {
            if (change->why || (change->kind != CHANGE_NONE) != changed || count++ >= MOST_PLOTS)
                continue;
            Scale scale = scale_of(change->base->unit, change->base->interval.value);
            Chart chart = { change_name(change, page->pool), "sample", scale.unit, AXIS_NUMBERS };
            add_samples(page, &chart, "base", change->base, scale);
            add_samples(page, &chart, "new", change->new, scale);
            chart_draw(page, &chart);
        }
    page_add(page, "</div>\n");
}

static void add_run(Page *page, const ComparedRun *run)
{
    GPtrArray *obstacles = pool_array(page->pool);
    EACH(const Change, change, run->changes)
        if (change->why)
            g_ptr_array_add(obstacles, pool_printf(page->pool, "%s: %s", change_name(change, page->pool),
                                                   words_change_obstacle(page, change)));
    html_heading(page, pool_printf(page->pool, "New: %s", words_compared_run(page, run)));
    if (words_compared_score(page, run))
        html_text(page, "p", pool_printf(page->pool, "Score: %s.", words_compared_score(page, run)));
    html_sheet(page, sheet_of_changes(page, run, true));
    add_list(page, "Not compared", obstacles);
    add_list(page, "What differs from the base", words_differences(page, run));
    add_list(page, "Its warnings", words_carried_warnings(page, run));
    add_plots(page, run);
}

static void add_opening(Page *page, const Comparison *comparison)
{
    guint counts[CHANGE_UNKNOWN + 1] = { 0 };
    EACH(const ComparedRun, run, comparison->others)
        EACH(const Change, change, run->changes)
            counts[change->kind]++;
    const Claim *decisive = NULL;
    bool gated = !isnan(comparison->threshold);
    Verdict verdict = gated ? claims_verdict(comparison->claims, &decisive) : VERDICT_INCONCLUSIVE;
    page_add(page, "<header class=%s>\n<h1>%s</h1>\n", verdict_name(verdict),
             gated ? html_verdict(page, verdict) : "Comparison");
    if (gated)
        html_text(page, "p", words_comparison_reason(page, comparison));
    if (decisive && decisive->hint)
        html_text(page, "p", pool_printf(page->pool, "Next: %s.", decisive->hint));
    page_add(page, "<p class=score>%u worse, %u better, %u with no evidence of change, %u not compared</p>\n",
             counts[CHANGE_WORSE], counts[CHANGE_BETTER], counts[CHANGE_NONE], counts[CHANGE_UNKNOWN]);
    if (comparison->tests)
        html_text(page, "p", words_comparison_method(page, comparison));
    page_add(page, "</header>\n");
}

char *report_comparison_html(const Comparison *comparison)
{
    Page page = page_begin("", false);
    html_begin(&page, pool_printf(page.pool, "Comparison with %s", comparison->base.name));
    add_opening(&page, comparison);
    add_list(&page, "What the verdict covers",
             claims_clauses(comparison->claims, CLAIM_HELD, NULL, page.pool));
    add_list(&page, "Not covered", claims_clauses(comparison->claims, CLAIM_NOT_COVERED, NULL, page.pool));
    html_heading(&page, pool_printf(page.pool, "Base: %s", words_compared_run(&page, &comparison->base)));
    add_list(&page, "Its warnings", words_carried_warnings(&page, &comparison->base));
    EACH(const ComparedRun, run, comparison->others)
        add_run(&page, run);
    return html_end(&page);
}
