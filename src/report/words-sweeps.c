/* The words that answer "how much does it need?". */
#include "base/quantity.h"
#include "base/text.h"
#include "model/names.h"
#include "report/words.h"

#include <math.h>

enum { MOST_NAMED = 4 };

const char *words_sweep_title(Page *page, const Sweep *sweep)
{
    if (sweep->by_gates)
        return words_server_title(page, sweep);
    const char *label = sweep->server ? words_server_title(page, sweep) : sweep->label;
    g_autofree char *unit = sweep_unit(sweep);
    return sweep->metric ? pool_printf(page->pool, "%s, by %s%s%s", label, sweep->metric->name,
                                       unit ? " as " : "", unit ? unit : "")
                         : label;
}

Sheet sheet_of_sweep(Page *page, const Sweep *sweep)
{
    if (sweep->server)
        return sheet_of_server(page, sweep);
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

/* "a=1, a=2 and a=3". */
static const char *name_contenders(Page *page, const Sweep *sweep)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH(const SweepPoint, point, sweep->points)
        if (point->contender)
            g_ptr_array_add(names, (void *)words_point_named(page, sweep, point));
    return names_list(names, MOST_NAMED, page->pool);
}

static const char *explain_obstacle(Page *page, const Result *result, const Sweep *sweep)
{
    const SweepPoint *culprit = sweep->culprit;
    const char *name = culprit ? words_point_named(page, sweep, culprit) : NULL;
    if (!culprit)
        return pool_printf(page->pool, "the noise hides any difference between %s. %s",
                           name_contenders(page, sweep), words_more_runs(page, result, sweep->more_runs));
    if (sweep->obstacle == SWEEP_CLIENT_BOUND)
        return words_client_bound(page, sweep, culprit);
    if (sweep->obstacle == SWEEP_DISTURBED)
        return pool_printf(page->pool, "while %s ran, %s. Run it again on a quiet machine.", name,
                           culprit->disturbance);
    if (sweep->obstacle == SWEEP_TOO_SHORT)
        return pool_printf(page->pool,
                           "%s ended before its quota could slow it. Make each run last a second or more.",
                           name);
    if (sweep->obstacle == SWEEP_THREADS_IGNORED)
        return pool_printf(page->pool, "with %s it kept more CPUs busy than that. Pass {{threads}} to it.",
                           name);
    if (sweep->obstacle == SWEEP_TOO_FEW_RUNS)
        return pool_printf(page->pool, "%s has too few runs. %s", name,
                           words_more_runs(page, result, sweep->more_runs ?: 5));
    Verdict verdict = culprit->result->verdict;
    return pool_printf(page->pool, "%s %s, and may be the best.", name,
                       verdict == VERDICT_FAIL         ? "failed"
                       : verdict == VERDICT_NOT_JUDGED ? "was not judged"
                                                       : "has no figure above 0 to rank it by");
}

static const char *describe_size(Page *page, const Result *result, const Sweep *sweep, double tolerance)
{
    const SweepPoint *open = NULL;
    EACH(const SweepPoint, point, sweep->points)
        if (!open && point->contender)
            open = point;
    const char *name = words_point_named(page, sweep, sweep->answer);
    if (open && open != sweep->answer)
        return pool_printf(page->pool,
                           "The smallest allocation that is sure to be within %g%% of the best is %s. These "
                           "runs cannot tell whether %s would do. %s",
                           100 * tolerance, name, words_point_named(page, sweep, open),
                           words_more_runs(page, result, sweep->more_runs));
    bool largest = sweep->answer == sweep->points->pdata[sweep->points->len - 1];
    return pool_printf(page->pool, "The smallest allocation within %g%% of the best is %s.%s",
                       100 * tolerance, name,
                       largest ? " It is the largest that was tried, so more may be faster still." : "");
}

/* Says whose size the answer is, so that a load generator's is not taken for its server's. */
static const char *note_whose_size(Page *page, const Sweep *sweep)
{
    const char **beside = sweep->workload->beside;
    if (!sweep->sizes || sweep->server || !beside || !*beside)
        return "";
    return pool_printf(page->pool,
                       " That is what %s itself needs, and says nothing of %s, which ran beside it.",
                       sweep->workload->name, *beside);
}

const char *words_sweep_answer(Page *page, const Result *result, const Sweep *sweep)
{
    const char *of_server = sweep->by_gates ? words_server_answer(page, sweep) : NULL;
    if (of_server)
        return of_server;
    if (sweep->obstacle == SWEEP_NO_PASS)
        return "No point passed, so there is no answer.";
    if (!sweep->answer)
        return pool_printf(page->pool, "%s: %s",
                           sweep->sizes ? NO_ALLOCATION : "There is no winner, since these runs cannot tell",
                           explain_obstacle(page, result, sweep));
    guint left_out = 0;
    EACH(const SweepPoint, point, sweep->points)
        left_out += point->result->verdict != VERDICT_PASS;
    return pool_printf(
        page->pool, "%s%s%s",
        sweep->sizes
            ? describe_size(page, result, sweep, suite_tolerance(result->record->suite))
            : pool_printf(page->pool, "The best is %s.", words_point_named(page, sweep, sweep->answer)),
        note_whose_size(page, sweep),
        left_out ? pool_printf(page->pool, " That leaves out %u point%s that did not pass.", left_out,
                               plural(left_out))
                 : "");
}

const char *words_sweep_block(Page *page, const Sweep *sweep)
{
    if (!sweep_recommended(sweep))
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *resources = sweep_resources(sweep);
    const char *key;
    json_t *value;
    if (sweep->workload->beside)
        g_string_append_printf(text, "# for %s\n", (sweep->server ?: sweep->workload)->name);
    if (!sweep->server && json_text_at(sweep->answer->result->bench_case->params, "copies"))
        g_string_append_printf(text, "copies: %ld\n", sweep->answer->copies);
    if (sweep_scans_threads(sweep))
        g_string_append_printf(text, "threads: %s\n", words_point(page, sweep, sweep->answer));
    if (json_object_size(resources))
        g_string_append(text, "resources:\n");
    json_object_foreach(resources, key, value)
        g_string_append_printf(text, text_is(key, "cpuset") ? "  %s: \"%s\"\n" : "  %s: %s\n", key,
                               json_string_value(value));
    return g_strchomp(pool_text(page->pool, text->str));
}
