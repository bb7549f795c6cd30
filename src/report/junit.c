/* JUnit XML, with a test case for each case. A case that was not judged is an error and never a skip, because
 * a CI system would count a skip as a pass. */
#include "base/quantity.h"
#include "base/text.h"
#include "report/claims.h"
#include "report/report.h"
#include "report/words.h"

static void add_trouble(Page *page, Verdict verdict, const char *reason, const char *hint, const char *tail)
{
    const char *element = verdict == VERDICT_NOT_JUDGED ? "error" : "failure";
    page_add(page, "      <%s type=\"%s\" message=\"%s\">%s%s%s</%s>\n", element, verdict_name(verdict),
             page_markup(page, reason ?: ""), page_markup(page, tail ?: ""), hint ? "\nhint: " : "",
             page_markup(page, hint ?: ""), element);
}

static void add_case(Page *page, const CaseResult *result, const char *suite)
{
    page_add(page, "    <testcase classname=\"%s.%s\" name=\"%s\" time=\"%.3f\">\n", suite,
             page_markup(page, result->bench_case->workload->name),
             page_markup(page, result->bench_case->label), result->bench_case->seconds);
    if (case_has_trouble(result))
        add_trouble(page, result->verdict, result->reason, result->hint,
                    result->evidence ? result->evidence->tail : NULL);
    page_add(page, "      <system-out>");
    EACH(const MetricResult, metric, result->metrics)
        if (!metric->detail)
            page_add(page, "%s: %s %s%s\n", page_markup(page, metric->name),
                     page_number(page, metric->interval.value, PAGE_DIGITS),
                     page_markup(page, metric->unit ?: ""),
                     metric->expectation.basis ? pool_printf(page->pool, ", %s of what was expected",
                                                             words_percent(page, metric_share(metric)))
                                               : "");
    page_add(page, "</system-out>\n    </testcase>\n");
}

static void add_property(Page *page, const char *name, const char *value)
{
    if (value)
        page_add(page, "      <property name=\"%s\" value=\"%s\"/>\n", page_markup(page, name),
                 page_markup(page, value));
}

static void add_figure(Page *page, const char *name, double value)
{
    add_property(page, name, isfinite(value) ? number_exact(value).text : NULL);
}

static void add_properties(Page *page, const Result *result)
{
    page_add(page, "    <properties>\n");
    add_property(page, "run_id", result->record->header.id);
    add_figure(page, "score", result->score.value);
    add_figure(page, "score_per_core", score_per(result, result->cores));
    add_figure(page, "cores", result->cores.value);
    add_property(page, "cores_basis", result->cores.basis);
    add_figure(page, "score_per_watt", score_per(result, result->watts));
    add_figure(page, "watts", result->watts.value);
    add_property(page, "watts_basis", result->watts.basis);
    const char *key;
    json_t *value;
    json_object_foreach(result->tags, key, value)
        add_property(page, pool_printf(page->pool, "tag_%s", key), json_string_value(value));
    page_add(page, "    </properties>\n");
}

char *report_junit(const Result *result, G_GNUC_UNUSED const char *dir)
{
    const Record *record = result->record;
    Page page = page_begin("", false);
    const Claim *objection;
    Verdict whole = claims_verdict(result->claims, &objection);
    bool unfinished = !record->ended || !result->cases->len, extra = unfinished || objection;
    whole = unfinished ? MAX(whole, VERDICT_NOT_JUDGED) : whole;
    guint errors = extra && whole == VERDICT_NOT_JUDGED, failures = extra - errors;
    double seconds = 0;
    EACH(const CaseResult, each, result->cases) {
        errors += case_has_trouble(each) && each->verdict == VERDICT_NOT_JUDGED;
        failures += case_has_trouble(each) && each->verdict != VERDICT_NOT_JUDGED;
        seconds += each->bench_case->seconds;
    }
    const char *suite = page_markup(&page, record->suite->name),
               *counts = pool_printf(page.pool,
                                     "name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"%u\" time=\"%.3f\"",
                                     suite, result->cases->len + extra, failures, errors, seconds);
    g_autofree char *started = text_date(record->header.start.started);
    page_add(&page,
             "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s skipped=\"0\" "
             "timestamp=\"%.19s\">\n",
             counts, counts, started);
    add_properties(&page, result);
    EACH(const CaseResult, each, result->cases)
        add_case(&page, each, suite);
    if (extra) {
        page_add(&page, "    <testcase classname=\"%s\" name=\"the run\" time=\"0\">\n", suite);
        if (unfinished)
            add_trouble(&page, whole, "the run is unfinished", record->halt.hint, record->halt.message);
        else
            add_trouble(&page, whole, objection->text, objection->hint, NULL);
        page_add(&page, "    </testcase>\n");
    }
    g_autoptr(GString) coverage = g_string_new(NULL);
    if (result->acceptance)
        g_string_append_printf(coverage, "%s\n", words_acceptance(&page, result));
    claims_append_coverage(coverage, result->all_claims, "case", PAGE_WIDTH);
    EACH(const Action, action, words_actions(&page, result))
        g_string_append_printf(coverage, "%s\n%s%s", action->sentence, action->commands,
                               *action->commands ? "\n" : "");
    page_add(&page, "    <system-out>%s</system-out>\n", page_markup(&page, coverage->str));
    page_add(&page, "  </testsuite>\n</testsuites>\n");
    return page_end(&page);
}
