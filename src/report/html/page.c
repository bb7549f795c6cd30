/* report.html: its frame, its opening, and the sections that have no plot. */
#include "base/embedded.h"
#include "base/quantity.h"
#include "base/text.h"
#include "report/claims.h"
#include "report/html/html.h"
#include "report/report.h"

#include <math.h>

enum { MOST_FAILURES = 50, MOST_WARNINGS = 100, MOST_FACTS = 200, LONGEST_SUITE = 200000 };

extern const Embedded report_assets[];

/* The policy lets nothing load and only our own script run, whatever a name or a log might hold. */
void html_begin(Page *page, const char *title)
{
    const char *script = embedded_find(report_assets, "sort")->data;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    g_checksum_update(sum, (const guchar *)script, -1);
    g_checksum_get_digest(sum, digest, &(gsize){ sizeof digest });
    g_autofree char *hash = g_base64_encode(digest, sizeof digest);
    page_add(page,
             "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
             "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
             "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
             "'unsafe-inline'; script-src 'sha256-%s'\">\n"
             "<title>%s</title>\n<style>\n%s</style>\n",
             hash, page_markup(page, title), embedded_find(report_assets, "report")->data);
}

static void add_head(Page *page, const Suite *suite, Verdict verdict)
{
    html_begin(page, pool_printf(page->pool, "%s: %s", suite->name, verdict_name(verdict)));
}

char *html_end(Page *page)
{
    page_add(page, "<script>%s</script>\n</html>\n", embedded_find(report_assets, "sort")->data);
    return page_end(page);
}

static void add_count(Page *page, const char *count, const GPtrArray *rulings, Verdict verdict,
                      const Record *record)
{
    page_add(page, "<header class=%s>\n<h1>%s</h1>\n<p class=score>Verdict: %s%s</p>\n",
             verdict_name(verdict), count, html_verdict(page, verdict),
             record->ended ? "" : " (the run is unfinished)");
    html_typesetter.list(page, rulings);
}

static void add_opening(Page *page, const Result *result)
{
    const Record *record = result->record;
    if (result->acceptance)
        add_count(page, words_acceptance(page, result), words_rulings(page, result->acceptance, result),
                  result->verdict, record);
    else
        page_add(page, "<header class=%s>\n<h1>%s%s</h1>\n", verdict_name(result->verdict),
                 html_verdict(page, result->verdict), words_verdict_note(page, result));
    if (shows_score(result))
        page_add(page, "<p class=score>Score: %s</p>\n", words_score(page, result));
    if (words_per_core(page, result))
        page_add(page, "<p>Score per core: %s</p>\n", page_markup(page, words_per_core(page, result)));
    if (words_per_watt(page, result))
        page_add(page, "<p>Score per watt: %s</p>\n", page_markup(page, words_per_watt(page, result)));
    if (words_tags(page, result))
        page_add(page, "<p class=note>Tags: %s</p>\n", page_markup(page, words_tags(page, result)));
    g_autofree char *started = text_date(record->header.start.started);
    page_add(page, "<p class=note>%s, %s</p>\n", page_markup(page, words_heading(page, record)), started);
    html_heading(page, "What to do next");
    html_list(page, words_advice(page, result), G_MAXUINT);
    page_add(page, "</header>\n");
}

static void add_coverage(Page *page, const Result *result, ClaimState state, const char *title)
{
    const GPtrArray *clauses = claims_clauses(result->all_claims, state, "case", page->pool);
    if (clauses->len == 0)
        return;
    html_heading(page, title);
    html_list(page, clauses, MOST_WARNINGS);
}

static void add_failures(Page *page, const Result *result, const GPtrArray *cases)
{
    GHashTable *accused = cases_of_suspects(result, page->pool);
    guint count = 0;
    EACH(const CaseResult, each, cases) {
        if (!case_has_trouble(each) || each->standing.repeats_reason ||
            g_hash_table_contains(accused, each) || count++ >= MOST_FAILURES)
            continue;
        if (count == 1)
            html_heading(page, "Cases that did not pass");
        const Attempt *evidence = each->evidence;
        page_add(page, "<h3>%s %s</h3>\n", html_verdict(page, each->verdict),
                 page_markup(page, each->bench_case->label));
        html_text(page, "p", each->reason);
        if (evidence && evidence->tail && *evidence->tail)
            html_text(page, "pre", evidence->tail);
        g_autofree char *link =
            evidence && evidence->log ? g_uri_escape_string(evidence->log, "/@", FALSE) : NULL;
        if (link)
            page_add(page, "<p>Log: <a href=\"./%s\">%s</a></p>\n", link, page_markup(page, evidence->log));
        if (each->hint)
            page_add(page, "<p>Next: %s</p>\n", page_markup(page, each->hint));
    }
    html_left_out(page, count - MIN(count, MOST_FAILURES), "such cases");
}

/* A row for each plain value in VALUE, under its path. */
static void add_facts(Page *page, Sheet *sheet, const char *path, json_t *value)
{
    const char *key;
    json_t *item;
    json_object_foreach(value, key, item)
        add_facts(page, sheet, pool_printf(page->pool, "%s%s%s", path, *path ? " " : "", key), item);
    double number = json_figure_value(value);
    if (sheet->rows->len < MOST_FACTS && (json_is_figure(value) ? isfinite(number) : json_is_string(value)))
        sheet_add(
            page, sheet, path,
            !isfinite(number)
                ? json_string_value(value)
                : pool_text(page->pool,
                            (strstr(path, "memory") ? bytes_rounded(number) : number_exact(number)).text));
}

static void add_machine(Page *page, const Result *result)
{
    const Record *record = result->record;
    html_heading(page, record->engine.place ? "The engine and the runner" : "The machine");
    Sheet sheet = sheet_new(page, "ll");
    sheet_add(page, &sheet, "fact", "value");
    sheet_add(page, &sheet, "engine", record_engine_name(record));
    if (words_granted(page, result))
        sheet_add(page, &sheet, "granted", words_granted(page, result));
    add_facts(page, &sheet, "engine", json_keep(page->pool, engine_facts_to_json(&record->engine)));
    add_facts(page, &sheet, record->engine.place ? "runner's" : "", record->header.start.host.inventory);
    const Workload *last = NULL;
    EACH(const CaseResult, each, result->cases) {
        const Case *bench_case = each->bench_case;
        if (bench_case->workload == last)
            continue;
        last = bench_case->workload;
        CaseFacts shown = { bench_case->facts.image, bench_case->facts.digest, .app = bench_case->facts.app };
        add_facts(page, &sheet, pool_printf(page->pool, "%s:", last->name),
                  json_keep(page->pool, case_facts_to_json(&shown)));
    }
    html_sheet(page, sheet);
}

static void add_suite(Page *page, const Record *record)
{
    html_heading(page, "The suite");
    if (record->suite->description)
        html_text(page, "p", record->suite->description);
    g_autofree char *text = json_format(record->suite->resolved, STYLE_PRETTY);
    page_add(page,
             "<p>Hash <code>%s</code>, run by seatrial %s.</p>\n<details><summary>As resolved</summary>",
             record->suite->hash, page_markup(page, record->header.start.version ?: "?"));
    html_text(page, "pre", strlen(text) < LONGEST_SUITE ? text : "See suite.json.");
    page_add(page, "</details>\n");
}

char *report_html(const Result *result, const char *dir)
{
    Page page = page_begin(dir, false);
    const GPtrArray *cases = cases_worst_first(result, page.pool);
    add_head(&page, result->record->suite, result->verdict);
    add_opening(&page, result);
    html_fleet(&page, result);
    add_coverage(&page, result, CLAIM_HELD, "What the verdict covers");
    add_coverage(&page, result, CLAIM_NOT_COVERED, "Not covered");
    html_contrasts(&page, result);
    html_sweeps(&page, result);
    html_interference(&page, result);
    html_metrics(&page, result, cases);
    html_bandwidth(&page, cases);
    add_failures(&page, result, cases);
    if (result->warnings->len) {
        html_heading(&page, "Warnings");
        html_list(&page, words_warnings(result, page.pool), MOST_WARNINGS);
    }
    html_telemetry(&page, cases);
    add_machine(&page, result);
    add_suite(&page, result->record);
    return html_end(&page);
}

char *report_chain_html(const Chain *chain)
{
    Page page = page_begin("", false);
    const Record *first = chain_first(chain)->result->record;
    add_head(&page, first->suite, chain->verdict);
    add_count(&page, words_chain_acceptance(&page, chain), words_chain_rulings(&page, chain), chain->verdict,
              first);
    page_add(&page, "<p class=note>%s</p>\n</header>\n", page_markup(&page, words_heading(&page, first)));
    typeset_chain(&page, &html_typesetter, chain);
    return html_end(&page);
}
