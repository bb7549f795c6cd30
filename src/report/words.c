/* The words about a run as a whole, and about its cases. */
#include "report/words.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

const char *words_heading(Page *page, const Record *record)
{
    const HostFacts *host = &record->header.start.host;
    const char *model = host->cpu_model, *name = host->hostname, *place = record->engine.place;
    double cpus = host->usable_cpus;
    if (!record->engine_opened) /* it never got as far as the machine */
        return pool_printf(page->pool, "%s, %s", record->suite->name, record_engine_name(record));
    if (!place)
        place = pool_printf(page->pool, "%s (%s, %s usable CPU%s)", name ? name : "?",
                            model ? model : "unknown CPU", number_exact(cpus).text, plural(cpus));
    if (record->header.imported)
        return pool_printf(page->pool, "%s, imported from %s", record->suite->name, place);
    return pool_printf(page->pool, "%s, %s on %s", record->suite->name, record->suite->engine.type, place);
}

const char *words_with_interval(Page *page, const char *estimate, Interval interval, int digits)
{
    const char *range = page_range(page, interval, digits);
    return !*range ? pool_printf(page->pool, "%s (no interval from one run)", estimate)
           : interval_is_vague(interval)
               ? pool_printf(page->pool, "%s (too few runs for an interval)", estimate)
               : pool_printf(page->pool, "%s (95%% interval %s)", estimate, range);
}

const char *words_verdict_note(Page *page, const Result *result)
{
    return pool_printf(page->pool, "%s%s", result->record->ended ? "" : " (the run is unfinished)",
                       result->added_gates
                           ? pool_printf(page->pool, " (by gates added afterwards; its own was %s)",
                                         verdict_name(result->own_verdict))
                           : "");
}

const char *words_more_runs(Page *page, const Result *result, long more)
{
    g_autofree char *dir = text_shell_words(WORDS(page->dir));
    const char *hint = more_runs_hint(&result->record->header, more, "", dir, page->pool);
    return pool_printf(page->pool, "%c%s%s", g_ascii_toupper(*hint), hint + 1,
                       strstr(hint, "--runs") ? "" : ".");
}

const char *words_score(Page *page, const Result *result)
{
    if (isnan(result->score.value))
        return result->swept    ? "none, since a sweep's points are alternatives"
               : result->scored ? "none, since not every case was measured"
                                : "none, since no metric has a reference";
    const char *value = page_number(page, result->score.value, PAGE_DIGITS),
               *score = words_with_interval(page, value, result->score, PAGE_DIGITS);
    if (result->stale_references)
        score = pool_printf(page->pool, "%s, against references of another revision", score);
    EACH(const Sweep, sweep, result->sweeps)
        if (workload_references(sweep->workload)) /* so that it is not taken for the best point's */
            return pool_printf(page->pool, "%s, over the whole matrix", score);
    return score;
}

static const char *describe_quotient(Page *page, const Result *result, Divisor divisor, const char *unit)
{
    double value = score_per(result, divisor);
    Figure amount = fmod(divisor.value, 1) ? number_rounded(divisor.value, 3) : number_exact(divisor.value);
    return isnan(value)
               ? NULL
               : pool_printf(page->pool, "%s, over %s %s (%s)", page_number(page, value, PAGE_DIGITS),
                             amount.text, unit, divisor.basis);
}

const char *words_per_core(Page *page, const Result *result)
{
    return describe_quotient(page, result, result->cores, result->cores.value == 1 ? "core" : "cores");
}

const char *words_per_watt(Page *page, const Result *result)
{
    return describe_quotient(page, result, result->watts, "W");
}

const char *words_tags(Page *page, const Result *result)
{
    const char *key, *list = NULL;
    json_t *value;
    json_object_foreach(result->tags, key, value)
        list = pool_printf(page->pool, "%s%s%s=%s", list ?: "", list ? ", " : "", key,
                           json_string_value(value) ?: "");
    return list;
}

/* "2", or "1 to 2". */
static const char *span_of(Page *page, Figure least, Figure most)
{
    return text_is(least.text, most.text) ? pool_text(page->pool, most.text)
                                          : pool_printf(page->pool, "%s to %s", least.text, most.text);
}

static const char *count_of(Page *page, Extent extent, const char *noun)
{
    return pool_printf(page->pool, "%s %s%s",
                       span_of(page, number_exact(extent.least), number_exact(extent.most)), noun,
                       plural(extent.most));
}

const char *words_granted(Page *page, const Result *result)
{
    const GrantRange *granted = &result->granted;
    if (isnan(granted->cpus.least + granted->memory.least))
        return NULL;
    const char *gpus = isnan(granted->gpus.least) ? NULL : count_of(page, granted->gpus, "GPU");
    return pool_printf(
        page->pool, "%s%s%s and %s of memory to each attempt", count_of(page, granted->cpus, "CPU"),
        gpus ? ", " : "", gpus ?: "",
        span_of(page, bytes_rounded(granted->memory.least), bytes_rounded(granted->memory.most)));
}

const char *words_fact(Page *page, const char *fact)
{
    enum { LONGEST_FACT = 200, HASH_DIGITS = 12 };
    const char *colon = strchr(fact, ':'), *hex = colon ? colon + 1 : fact;
    bool hash = strlen(hex) == 64 && strspn(hex, "0123456789abcdef") == 64;
    return pool_keep(page->pool, hash ? g_strndup(hex, HASH_DIGITS) : text_excerpt(fact, LONGEST_FACT),
                     g_free);
}

const char *words_percent(Page *page, double share)
{
    return isnan(share) ? "" : pool_printf(page->pool, "%.0f%%", 100 * share);
}

const char *words_gate(Page *page, const MetricResult *metric)
{
    if (!metric->declared || !metric->gated)
        return "";
    return pool_keep(page->pool,
                     metric_gate_text(metric->declared, scale_of(metric->unit, metric->interval.value)),
                     g_free);
}

const char *words_ratio(Page *page, const MetricResult *metric, bool measured)
{
    return measured && metric_has_reference(metric) ? page_number(page, metric_ratio(metric).value, 3) : "";
}

double metric_share(const MetricResult *metric)
{
    double (*worse)(double, double) = metric->better == BETTER_LOWER ? fmax : fmin;
    double worst = NAN;
    EACH(const PartSeries, part, metric->parts)
        if (part->expectation.basis)
            worst = worse(worst, part->interval.value / part->expectation.expected);
    if (metric->parts || !metric->expectation.basis)
        return worst;
    for (guint i = 0; i < metric->copy_count; i++)
        worst = worse(worst, metric->copies[i].value);
    return (metric->copy_count ? worst : metric->interval.value) / metric->expectation.expected;
}

GHashTable *cases_of_suspects(const Result *result, Pool *pool)
{
    GHashTable *of_suspects =
        pool_keep(pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    EACH(const Suspect, suspect, result->suspects)
        EACH(CaseResult, each, suspect->evidence)
            g_hash_table_add(of_suspects, each);
    return of_suspects;
}

bool claim_is_of_suspect(const Result *result, const Claim *claim)
{
    EACH(const RunFinding, each, result->record->findings)
        if (each->finding.message == claim->text)
            return false;
    return claim->of_nodes && claim->state == CLAIM_BROKEN;
}

Interval scale_interval(Scale scale, Interval interval)
{
    return (Interval){ interval.value / scale.divisor, interval.low / scale.divisor,
                       interval.high / scale.divisor };
}

const char *words_case_verdict(const CaseResult *result)
{
    if (!result->excused || result->verdict == VERDICT_NOT_JUDGED)
        return verdict_name(result->verdict);
    return result->verdict == VERDICT_FAIL ? "missed" : "undecided";
}

GPtrArray *cases_worst_first(const Result *result, Pool *pool)
{
    GPtrArray *cases = pool_array(pool);
    for (int verdict = VERDICT_FAIL; verdict >= VERDICT_PASS; verdict--)
        EACH(CaseResult, each, result->cases)
            if ((int)(each->excused ? VERDICT_PASS : each->verdict) == verdict)
                g_ptr_array_add(cases, each);
    return cases;
}

static void add_metric_row(Page *page, Sheet *sheet, const CaseResult *result, const MetricResult *metric)
{
    Scale scale = scale_of(metric->unit, metric->interval.value);
    Interval shown = scale_interval(scale, metric->interval);
    sheet_add(page, sheet, result->bench_case->label, words_case_verdict(result), metric->name,
              page_number(page, shown.value, PAGE_DIGITS), page_interval(page, metric, shown, PAGE_DIGITS),
              scale.unit, words_percent(page, metric_share(metric)),
              words_ratio(page, metric, result->measured), words_gate(page, metric),
              pool_printf(page->pool, "%u", metric->samples->len));
}

Sheet sheet_of_cases(Page *page, const Result *result, guint most)
{
    Sheet sheet = sheet_new(page, "lllrllrrlr");
    sheet_add(page, &sheet, "case", "verdict", "metric", "median", "95% interval", "unit", "of expected",
              "ratio", "gate", "runs");
    const GPtrArray *cases = cases_worst_first(result, page->pool);
    EACH(const CaseResult, each, cases) {
        guint before = sheet.rows->len;
        if (before > most) {
            sheet.left_out = cases->len - each_index;
            break;
        }
        EACH(const MetricResult, metric, each->metrics)
            if (metric->primary || metric->gated)
                add_metric_row(page, &sheet, each, metric);
        if (sheet.rows->len == before)
            sheet_add(page, &sheet, each->bench_case->label, words_case_verdict(each), "", "", "", "", "", "",
                      "", "0");
    }
    sheet_trim(&sheet);
    return sheet;
}
