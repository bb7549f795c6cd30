/* The words that answer "how much does it need?" and "what may share a node?". */
#include "base/quantity.h"
#include "base/text.h"
#include "report/words.h"

#include <math.h>

/* With NAMES, "cpus=2 memory=4Gi". */
static const char *name_point(Page *page, const Sweep *sweep, const SweepPoint *point, bool names)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH(const char, axis, sweep->axes) {
        if (axis_index)
            g_string_append(text, names ? " " : ", ");
        g_string_append_printf(text, "%s%s%s", names || !point ? axis : "", names ? "=" : "",
                               point ? json_text_at(point->result->bench_case->params, axis) ?: "" : "");
    }
    return pool_text(page->pool, text->str);
}

const char *words_point(Page *page, const Sweep *sweep, const SweepPoint *point)
{
    return name_point(page, sweep, point, false);
}

const char *words_sweep_title(Page *page, const Sweep *sweep)
{
    g_autofree char *unit = sweep_unit(sweep);
    return sweep->metric ? pool_printf(page->pool, "%s, by %s%s%s", sweep->label, sweep->metric->name,
                                       unit ? " as " : "", unit ? unit : "")
                         : sweep->label;
}

Sheet sheet_of_sweep(Page *page, const Sweep *sweep)
{
    Sheet sheet = sheet_new(page, "lrlrrr");
    sheet_add(page, &sheet, words_point(page, sweep, NULL), "throughput", "95% interval", "speed-up",
              "efficiency", "throttled");
    EACH(const SweepPoint, point, sweep->points)
        sheet_add(page, &sheet, words_point(page, sweep, point),
                  isnan(point->throughput.value) ? case_outcome(point->result)
                                                 : page_number(page, point->throughput.value, PAGE_DIGITS),
                  page_interval(page, NULL, point->throughput, PAGE_DIGITS),
                  page_number(page, point->speedup.value, 3), words_percent(page, point->efficiency),
                  isnan(point->throttled) ? ""
                  : point->throttled      ? pool_text(page->pool, duration_rounded(point->throttled).text)
                                          : "0");
    sheet_trim(&sheet);
    return sheet;
}

const char *words_sweep_answer(Page *page, const Result *result, const Sweep *sweep)
{
    const SweepPoint *choice = sweep->recommended;
    const char *best = sweep->best ? name_point(page, sweep, sweep->best, true) : NULL, *caveat = "";
    if (!choice)
        return best ? pool_printf(page->pool, "The best is %s.", best)
                    : "No point passed, so there is no answer.";
    if (choice == sweep->points->pdata[sweep->points->len - 1])
        caveat = " It is the largest that was tried, so more may be faster still.";
    else if (isnan(choice->share.low))
        caveat = " That rests on one run of each.";
    else if (choice != sweep->proven && sweep->proven)
        caveat = pool_printf(
            page->pool,
            " It gives %s to %s of the best (%s); more runs would settle that, and %s is sure to do.",
            words_percent(page, choice->share.low), words_percent(page, choice->share.high), best,
            name_point(page, sweep, sweep->proven, true));
    return pool_printf(page->pool, "The smallest allocation within %g%% of the best is %s.%s",
                       100 * suite_tolerance(result->record->suite), name_point(page, sweep, choice, true),
                       caveat);
}

const char *words_sweep_block(Page *page, const Sweep *sweep)
{
    if (!sweep->recommended)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *resources = sweep_resources(sweep);
    const char *key;
    json_t *value;
    if (json_text_at(sweep->recommended->result->bench_case->params, "copies"))
        g_string_append_printf(text, "copies: %ld\n", sweep->recommended->copies);
    if (json_object_size(resources))
        g_string_append(text, "resources:\n");
    json_object_foreach(resources, key, value)
        g_string_append_printf(text, text_is(key, "cpuset") ? "  %s: \"%s\"\n" : "  %s: %s\n", key,
                               json_string_value(value));
    return g_strchomp(pool_text(page->pool, text->str));
}

static const char *neighbour_of(const Slowdown *slowdown)
{
    const char *name = json_text_at(slowdown->together->bench_case->params, PARAM_NEIGHBOUR);
    return slowdown->together->bench_case->neighbours->len > 1 ? "all the others" : name ? name : "?";
}

static const char *factor_of(Page *page, const Slowdown *slowdown)
{
    return isnan(slowdown->factor.value) ? "none" : pool_printf(page->pool, "%.2f", slowdown->factor.value);
}

Sheet sheet_of_slowdowns(Page *page, const Result *result)
{
    Sheet sheet = sheet_new(page, "llrlr");
    sheet_add(page, &sheet, "victim", "neighbour", "slowdown", "95% interval", "overlap");
    EACH(const Slowdown, each, result->slowdowns)
        sheet_add(page, &sheet, each->alone->bench_case->label, neighbour_of(each), factor_of(page, each),
                  page_interval(page, NULL, each->factor, 3),
                  words_percent(page, floor(100 * each->overlap) / 100));
    sheet_trim(&sheet);
    return sheet;
}

Sheet sheet_of_matrix(Page *page, const Result *result, size_t room)
{
    const Suite *suite = result->record->suite;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (suite->interference.mode == INTERFERENCE_PAIRS)
        EACH(const Workload, workload, suite->workloads)
            if (workload_interferes(suite, workload))
                g_ptr_array_add(names, (void *)workload->name);
    char *alignment = pool_keep(page->pool, g_strnfill(names->len + 1, 'r'), g_free);
    *alignment = 'l';
    Sheet sheet = sheet_new(page, alignment);
    if (!names->len)
        return sheet;
    const char **cells = sheet_add_blank(page, &sheet, "");
    cells[0] = "victim \\ beside";
    EACH(const char, name, names)
        cells[name_index + 1] = pool_keep(page->pool, text_excerpt(name, room), g_free);
    const CaseResult *last = NULL;
    EACH(const Slowdown, each, result->slowdowns) {
        guint column;
        if (each->alone != last)
            (cells = sheet_add_blank(page, &sheet, "-"))[0] = each->alone->bench_case->label;
        if (g_ptr_array_find_with_equal_func(names, neighbour_of(each), g_str_equal, &column))
            cells[column + 1] = factor_of(page, each);
        last = each->alone;
    }
    return sheet;
}

const char *words_slowdown_answer(Page *page, const Result *result)
{
    double tolerance = suite_tolerance(result->record->suite);
    g_autoptr(GString) harmful = g_string_new(NULL);
    int open = 0;
    EACH(const Slowdown, each, result->slowdowns) {
        Verdict verdict = slowdown_verdict(each, tolerance);
        if (verdict == VERDICT_FAIL)
            g_string_append_printf(harmful, "%s%s by %s", harmful->len ? ", " : "",
                                   each->alone->bench_case->label, neighbour_of(each));
        open += verdict != VERDICT_FAIL && verdict != VERDICT_PASS;
    }
    if (!harmful->len)
        g_string_append(harmful, open ? "none for certain" : "none");
    return pool_printf(page->pool, "Slowed by more than %g%%: %s.%s", 100 * tolerance, harmful->str,
                       open ? pool_printf(page->pool, " For %d of the %u, these runs cannot tell.", open,
                                          result->slowdowns->len)
                            : "");
}
