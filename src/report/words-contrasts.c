/* The words that answer "is this better than that?". */
#include "base/quantity.h"
#include "base/text.h"
#include "report/typesetter.h"
#include "report/words.h"

#include <math.h>

static bool is_vague(const Contrast *contrast)
{
    return contrast->ratios->len < FEWEST_FOR_RANKS &&
           (!isfinite(contrast->ratio.high - contrast->ratio.low) || interval_is_vague(contrast->ratio));
}

static const char *name_of_base(Page *page, const Result *result)
{
    const Suite *suite = result->record->suite;
    GPtrArray *values = pool_array(page->pool);
    const char *key;
    json_t *value;
    json_object_foreach(suite->against, key, value)
        g_ptr_array_add(values, (void *)json_string_value(value));
    return pool_keep(page->pool, g_strjoinv(", ", (char **)words_end(values)), g_free);
}

/* The case's name in the table. The workload is left out if all the cases share it, to leave room for the
 * parameters that differ. */
static const char *name_among(const Result *result, const Case *bench_case)
{
    const Contrast *first = result->contrasts->pdata[0],
                   *last = result->contrasts->pdata[result->contrasts->len - 1];
    bool alone = first->base->bench_case->workload == last->result->bench_case->workload;
    const char *rest = bench_case->label + strlen(bench_case->workload->name);
    return alone && *rest ? rest + 1 : bench_case->label;
}

Sheet sheet_of_contrasts(Page *page, const Result *result)
{
    Sheet sheet = sheet_new(page, "lllrll");
    sheet_add(page, &sheet, "case", "against", "metric", "ratio", "interval", "");
    EACH(const Contrast, each, result->contrasts)
        sheet_add(page, &sheet, name_among(result, each->result->bench_case), name_of_base(page, result),
                  each->metric->name,
                  isinf(each->ratio.value) ? "from 0" : page_number(page, each->ratio.value, PAGE_DIGITS),
                  isinf(each->ratio.value) ? "" : page_interval(page, NULL, each->ratio, PAGE_DIGITS),
                  !each->gated || each->gate == VERDICT_PASS ? change_kind_name(each->kind)
                  : each->gate == VERDICT_FAIL               ? "REGRESSION"
                                                             : "UNDECIDED");
    sheet_trim(&sheet);
    return sheet;
}

/* "12% higher", or for a large ratio "3.1 times as high". */
static const char *distance_of(Page *page, double ratio)
{
    if (ratio >= 2)
        return pool_printf(page->pool, "%s times as high", number_rounded(ratio, 3).text);
    return pool_printf(page->pool, "%s%% %s", number_rounded(100 * fabs(ratio - 1), 2).text,
                       ratio < 1 ? "lower" : "higher");
}

const char *words_contrast(Page *page, const Contrast *contrast)
{
    const char *label = contrast->result->bench_case->label, *base = contrast->base->bench_case->label,
               *metric = contrast->metric->name;
    Interval ratio = contrast->ratio;
    if (contrast->kind == CHANGE_BETTER || contrast->kind == CHANGE_WORSE)
        return pool_printf(page->pool, "%s is %s than %s: its %s is %s.", label,
                           change_kind_name(contrast->kind), base, metric,
                           isinf(ratio.value) ? "not 0" : distance_of(page, ratio.value));
    if (is_vague(contrast) || !isfinite(ratio.high - ratio.low))
        return pool_printf(page->pool, "There are too few runs to compare the %s of %s with that of %s.",
                           metric, label, base);
    if (ratio.low == ratio.high)
        return pool_printf(page->pool, "%s and %s have the same %s in most rounds, or in all.", label, base,
                           metric);
    return pool_printf(page->pool, "These runs cannot tell %s from %s: its %s is between %s and %s.", label,
                       base, metric, distance_of(page, ratio.low), distance_of(page, ratio.high));
}

GPtrArray *words_compared_commands(Page *page, const Result *result)
{
    const Suite *suite = result->record->suite;
    GPtrArray *lines = pool_array(page->pool);
    EACH(const Workload, workload, suite_compares_workloads(suite) ? suite->workloads : NULL)
        if (workload->command.script && !workload->support)
            g_ptr_array_add(
                lines, pool_printf(page->pool, "%s: %s", workload->name,
                                   (char *)pool_keep(page->pool, text_excerpt(workload->command.script, 200),
                                                     g_free)));
    return lines;
}

const char *words_contrast_method(const Result *result)
{
    return result->contrasts->len > 1
               ? "Each ratio is the median over rounds in which the cases took turns. The intervals hold at "
                 "95% together."
               : "The ratio is the median over rounds in which the two took turns, with its 95% interval.";
}

void typeset_contrasts(Page *page, const Typesetter *typesetter, const Result *result)
{
    if (!result->contrasts->len)
        return;
    GPtrArray *answers = pool_array(page->pool);
    EACH(const Contrast, each, result->contrasts)
        g_ptr_array_add(answers, (void *)words_contrast(page, each));
    typesetter->heading(page, 2, "Comparison");
    typesetter->list(page, answers);
    EACH(const char, line, words_compared_commands(page, result))
        typesetter->code(page, line);
    typesetter->sheet(page, sheet_of_contrasts(page, result));
    typesetter->paragraph(page, words_contrast_method(result));
}
