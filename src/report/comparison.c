/* What `seatrial compare` prints. */
#include "report/comparison.h"

#include "base/text.h"
#include "report/claims.h"
#include "report/json.h"
#include "report/report.h"

#include <math.h>

enum { MOST_SETTINGS = 20 };

static const char *median_of(Page *page, const MetricResult *metric, Scale scale)
{
    return metric ? page_number(page, metric->interval.value / scale.divisor, PAGE_DIGITS) : "";
}

Sheet sheet_of_changes(Page *page, const ComparedRun *run, bool with_cases)
{
    Sheet sheet = sheet_new(page, "lrrlrll");
    sheet_add(page, &sheet, with_cases ? "metric" : "", "base", "new", "unit", "ratio", "interval",
              with_cases ? "change" : "");
    EACH(const Change, change, run->changes) {
        Scale scale =
            change->base ? scale_of(change->base->unit, change->base->interval.value) : scale_of(NULL, 0);
        sheet_add(page, &sheet, with_cases ? change_name(change, page->pool) : change->metric,
                  median_of(page, change->base, scale), median_of(page, change->new, scale), scale.unit,
                  page_number(page, change->ratio.value, 3), page_interval(page, NULL, change->ratio, 3),
                  change->regression ? "REGRESSION"
                  : change->doubt    ? "UNDECIDED"
                                     : change_kind_name(change->kind));
    }
    return sheet;
}

const char *words_compared_run(Page *page, const ComparedRun *run)
{
    return pool_printf(page->pool, "%s: %s, %s%s", run->name, run->result->record->suite->name,
                       verdict_name(run->result->verdict),
                       run->result->record->ended ? "" : " (the run is unfinished)");
}

static void add_differences(Page *page, GPtrArray *lines, const GPtrArray *differences, guint most)
{
    EACH(const Difference, each, differences)
        if (each_index < most)
            g_ptr_array_add(lines, pool_printf(page->pool, "%s: %s, now %s", each->what,
                                               words_fact(page, each->base), words_fact(page, each->new)));
    if (differences->len > most)
        g_ptr_array_add(lines,
                        pool_printf(page->pool, "%u more, which are in the JSON", differences->len - most));
}

GPtrArray *words_differences(Page *page, const ComparedRun *run)
{
    GPtrArray *lines = pool_array(page->pool);
    add_differences(page, lines, run->differences, G_MAXUINT);
    add_differences(page, lines, run->settings, MOST_SETTINGS);
    return lines;
}

/* The run's warnings. Its disturbance is added unless a flag already warns of it, since brief attempts can be
 * starved without being flagged. */
GPtrArray *words_carried_warnings(Page *page, const ComparedRun *run)
{
    GPtrArray *lines = words_warning_groups(run->result, page->pool);
    bool flagged = false;
    EACH(const Warning, warning, run->result->warnings)
        flagged |= warning->cause >= WARN_FLAG && warning->cause < WARN_CHECK;
    if (run->disturbance && !flagged)
        g_ptr_array_insert(lines, 0, (void *)run->disturbance);
    return lines;
}

const char *words_change_obstacle(Page *page, const Change *change)
{
    return change->hint ? pool_printf(page->pool, "%s; %s", change->why, change->hint) : change->why;
}

const char *words_compared_score(Page *page, const ComparedRun *run)
{
    if (run->score_why)
        return pool_printf(page->pool, "not compared, since %s", run->score_why);
    const char *times =
        pool_printf(page->pool, "%s times the base's", page_number(page, run->score.value, 3));
    return isnan(run->score.value) ? NULL
           : isnan(run->score.low) ? times
                                   : words_with_interval(page, times, run->score, 3);
}

const char *words_comparison_method(Page *page, const Comparison *comparison)
{
    guint tests = comparison->tests;
    const char *whose =
        pool_printf(page->pool, "The intervals hold at 95%% for %s %u metric%s%s", tests > 1 ? "all" : "the",
                    tests, plural(tests), tests > 1 ? " together" : "");
    if (comparison->history)
        return pool_printf(page->pool,
                           "%s, and allow for how the figures varied over %u other runs. An outlier worse "
                           "than any of those still shows as a change.",
                           whose, comparison->history);
    return pool_printf(
        page->pool,
        "%s, but know only the noise within each run. They cannot see drift between the runs, which "
        "shows as a change. To rule that out, give earlier runs to `seatrial compare --history`, or compare "
        "within one "
        "run: `seatrial run -c A -c B`, or `seatrial run SUITE --sweep KEY=A,B --against KEY=A`.",
        whose);
}

const char *words_comparison_reason(Page *page, const Comparison *comparison)
{
    const Claim *decisive;
    Verdict verdict = claims_verdict(comparison->claims, &decisive);
    if (verdict == VERDICT_INCONCLUSIVE || verdict == VERDICT_NOT_JUDGED)
        return decisive ? decisive->text : "there is nothing to compare";
    return pool_printf(page->pool, "%u regression%s of more than %g%%", comparison->regressions,
                       plural(comparison->regressions), 100 * comparison->threshold);
}

static void add_changes(Page *page, const ComparedRun *run)
{
    Sheet sheet = sheet_of_changes(page, run, false);
    const int *widths = sheet_measure(page, &sheet);
    const Case *last = NULL;
    if (run->changes->len)
        page_row(page, &sheet, widths, 0);
    EACH(const Change, change, run->changes) {
        if (change->bench_case != last)
            page_paragraph(page, 0, "", change->bench_case->label);
        last = change->bench_case;
        if (change->metric)
            page_row(page, &sheet, widths, change_index + 1);
        if (change->why)
            page_paragraph(page, 4, "not compared: ", words_change_obstacle(page, change));
    }
}

static void add_run(Page *page, const char *label, const ComparedRun *run)
{
    page_paragraph(page, 0, label, words_compared_run(page, run));
    EACH(const char, warning, words_carried_warnings(page, run))
        page_paragraph(page, 0, "warning  ", pool_printf(page->pool, "%s: %s", run->name, warning));
}

static void add_verdict(Page *page, const Comparison *comparison)
{
    const Claim *decisive;
    Verdict verdict = claims_verdict(comparison->claims, &decisive);
    claims_append_coverage(page->out, comparison->claims, NULL, PAGE_WIDTH);
    page_paragraph(
        page, 0, "verdict      ",
        pool_printf(page->pool, "%s: %s", verdict_name(verdict), words_comparison_reason(page, comparison)));
    if (decisive && decisive->hint)
        page_paragraph(page, 0, "hint         ", decisive->hint);
}

char *report_comparison_text(const Comparison *comparison)
{
    Page page = page_begin("", false);
    add_run(&page, "base     ", &comparison->base);
    EACH(const ComparedRun, run, comparison->others) {
        add_run(&page, "new      ", run);
        EACH(const char, line, words_differences(&page, run))
            page_paragraph(&page, 0, "differs  ", line);
        page_add(&page, "\n");
        add_changes(&page, run);
        if (words_compared_score(&page, run))
            page_paragraph(&page, 0, "score    ", words_compared_score(&page, run));
        page_add(&page, "\n");
    }
    if (comparison->tests)
        page_paragraph(&page, 0, "", words_comparison_method(&page, comparison));
    if (!isnan(comparison->threshold))
        add_verdict(&page, comparison);
    return page_end(&page);
}

static json_t *change_json(const Change *change)
{
    static const char *const names[] = { "none", "better", "worse", "unknown" };
    const MetricResult *base = change->base, *new = change->new;
    return json_pack(
        "{ss sO so so so so so so so ss so sb sb so}", "workload", change->bench_case->workload->name,
        "params", change->bench_case->params, "case", json_text(change->bench_case->label), "metric",
        json_text(change->metric), "unit", json_text(base ? base->unit : NULL), "better",
        json_text(base ? better_names[base->better] : NULL), "base",
        base ? interval_json(base->interval) : json_null(), "new",
        new ? interval_json(new->interval) : json_null(), "ratio", interval_json(change->ratio), "change",
        names[change->kind], "reason", json_text(change->why), "regression", change->regression, "undecided",
        change->doubt != DOUBT_NONE, "detectable", json_figure(change->detectable));
}

static json_t *run_json(const ComparedRun *run)
{
    g_autoptr(Pool) pool = pool_new();
    return json_pack(
        "{so so ss sb so so}", "path", json_text(run->name), "id", json_text(run->result->record->header.id),
        "verdict", verdict_name(run->result->verdict), "finished", run->result->record->ended > 0, "warnings",
        texts_json(words_warnings(run->result, pool)), "disturbance", json_text(run->disturbance));
}

static json_t *differences_json(const GPtrArray *differences)
{
    json_t *array = json_array();
    EACH(const Difference, each, differences)
        json_array_append_new(array, json_pack("{so so so}", "what", json_text(each->what), "base",
                                               json_text(each->base), "new", json_text(each->new)));
    return array;
}

char *report_comparison_json(const Comparison *comparison)
{
    json_t *runs = json_array();
    EACH(const ComparedRun, run, comparison->others) {
        json_t *object = run_json(run), *metrics = json_array();
        EACH(const Change, change, run->changes)
            json_array_append_new(metrics, change_json(change));
        json_object_set_new(object, "score",
                            isnan(run->score.value) ? json_null() : interval_json(run->score));
        json_object_set_new(object, "score_reason", json_text(run->score_why));
        json_object_set_new(object, "differences", differences_json(run->differences));
        json_object_set_new(object, "settings", differences_json(run->settings));
        json_object_set_new(object, "metrics", metrics);
        json_array_append_new(runs, object);
    }
    json_auto_t *whole = json_pack(
        "{so so so si si sb si so so}", "verdict",
        json_text(isnan(comparison->threshold) ? NULL
                                               : verdict_name(claims_verdict(comparison->claims, NULL))),
        "claims", claims_json(comparison->claims), "threshold", json_figure(comparison->threshold),
        "regressions", (int)comparison->regressions, "tests", (int)comparison->tests, "sees_drift",
        comparison->history > 0, "history", (int)comparison->history, "base", run_json(&comparison->base),
        "runs", runs);
    return json_format(whole, STYLE_PRETTY);
}
