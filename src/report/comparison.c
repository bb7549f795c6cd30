/* What `seatrial compare` prints. */
#include "base/text.h"
#include "report/claims.h"
#include "report/json.h"
#include "report/report.h"
#include "report/words.h"

#include <math.h>

enum { LONGEST_FACT = 200, HASH_DIGITS = 12 };

/* A hash is told from another by its start. */
static const char *brief(Page *page, const char *fact)
{
    const char *colon = strchr(fact, ':'), *hex = colon ? colon + 1 : fact;
    bool hash = strlen(hex) == 64 && strspn(hex, "0123456789abcdef") == 64;
    return pool_keep(page->pool, hash ? g_strndup(hex, HASH_DIGITS) : text_excerpt(fact, LONGEST_FACT),
                     g_free);
}

static const char *median_of(Page *page, const MetricResult *metric, Scale scale)
{
    return metric ? page_number(page, metric->interval.value / scale.divisor, PAGE_DIGITS) : "";
}

static void add_changes(Page *page, const ComparedRun *run)
{
    Sheet sheet = sheet_new(page, "lrrlrll");
    sheet_add(page, &sheet, "", "base", "new", "unit", "ratio", "interval", "");
    EACH(const Change, change, run->changes) {
        Scale scale =
            change->base ? scale_of(change->base->unit, change->base->interval.value) : scale_of(NULL, 0);
        sheet_add(page, &sheet, change->metric, median_of(page, change->base, scale),
                  median_of(page, change->new, scale), scale.unit, page_number(page, change->ratio.value, 3),
                  page_interval(page, NULL, change->ratio, 3),
                  change->regression ? "REGRESSION"
                  : change->doubt    ? "UNDECIDED"
                                     : change_kind_name(change->kind));
    }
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
            page_paragraph(page, 4, "not compared: ", change->why);
    }
}

static void add_run(Page *page, const char *label, const ComparedRun *run)
{
    page_paragraph(page, 0, label,
                   pool_printf(page->pool, "%s: %s, %s%s", run->name, run->result->record->suite->name,
                               verdict_name(run->result->verdict),
                               run->result->record->ended ? "" : " (the run is unfinished)"));
}

static void add_verdict(Page *page, const Comparison *comparison)
{
    const Claim *decisive;
    Verdict verdict = claims_verdict(comparison->claims, &decisive);
    claims_append_coverage(page->out, comparison->claims, NULL, PAGE_WIDTH);
    const char *why = pool_printf(page->pool, "%u regression%s of more than %g%%", comparison->regressions,
                                  plural(comparison->regressions), 100 * comparison->threshold);
    if (verdict == VERDICT_INCONCLUSIVE || verdict == VERDICT_NOT_JUDGED)
        why = decisive ? decisive->text : "there is nothing to compare";
    page_paragraph(page, 0, "verdict      ", pool_printf(page->pool, "%s: %s", verdict_name(verdict), why));
    if (decisive && decisive->hint)
        page_paragraph(page, 0, "hint         ", decisive->hint);
}

char *report_comparison_text(const Comparison *comparison)
{
    Page page = page_begin("", false);
    add_run(&page, "base     ", &comparison->base);
    EACH(const ComparedRun, run, comparison->others) {
        add_run(&page, "new      ", run);
        EACH(const Difference, each, run->differences)
            page_paragraph(&page, 0, "differs  ",
                           pool_printf(page.pool, "%s: %s, now %s", each->what, brief(&page, each->base),
                                       brief(&page, each->new)));
        page_add(&page, "\n");
        add_changes(&page, run);
        if (!isnan(run->score.value))
            page_paragraph(&page, 0, "score    ",
                           words_with_interval(&page,
                                               pool_printf(page.pool, "%s times the base's",
                                                           page_number(&page, run->score.value, 3)),
                                               run->score, 3));
        page_add(&page, "\n");
    }
    if (comparison->tests)
        page_add(&page, "The intervals hold at 95%% for %s%u metric%s%s.\n",
                 comparison->tests > 1 ? "all " : "the ", comparison->tests, plural(comparison->tests),
                 comparison->tests > 1 ? " together" : "");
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
    return json_pack("{so so ss sb}", "path", json_text(run->name), "id",
                     json_text(run->result->record->header.id), "verdict", verdict_name(run->result->verdict),
                     "finished", run->result->record->ended > 0);
}

char *report_comparison_json(const Comparison *comparison)
{
    json_t *runs = json_array();
    EACH(const ComparedRun, run, comparison->others) {
        json_t *object = run_json(run), *metrics = json_array(), *differences = json_array();
        EACH(const Change, change, run->changes)
            json_array_append_new(metrics, change_json(change));
        EACH(const Difference, each, run->differences)
            json_array_append_new(differences, json_pack("{so so so}", "what", json_text(each->what), "base",
                                                         json_text(each->base), "new", json_text(each->new)));
        json_object_set_new(object, "score",
                            isnan(run->score.value) ? json_null() : interval_json(run->score));
        json_object_set_new(object, "differences", differences);
        json_object_set_new(object, "metrics", metrics);
        json_array_append_new(runs, object);
    }
    json_auto_t *whole = json_pack(
        "{so so so si si so so}", "verdict",
        json_text(isnan(comparison->threshold) ? NULL
                                               : verdict_name(claims_verdict(comparison->claims, NULL))),
        "claims", claims_json(comparison->claims), "threshold", json_figure(comparison->threshold),
        "regressions", (int)comparison->regressions, "tests", (int)comparison->tests, "base",
        run_json(&comparison->base), "runs", runs);
    return json_format(whole, STYLE_PRETTY);
}
