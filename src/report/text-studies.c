/* The sections of the text report that answer "how much does it need?" and "what may share a node?". */
#include "base/quantity.h"
#include "base/text.h"
#include "report/page.h"

#include <math.h>

enum { POINT, THROUGHPUT, RANGE, SPEEDUP, EFFICIENCY, THROTTLED, COLUMNS };

static const char *percent(Page *page, double share)
{
    return isnan(share) ? "" : pool_printf(page->pool, "%.0f%%", 100 * share);
}

/* "2, 4Gi" under the heading "cpus, memory", or with NAMES "cpus=2 memory=4Gi". Without POINT, the heading.
 */
static const char *point_name(Page *page, const Sweep *sweep, const SweepPoint *point, bool names)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH(const char, axis, sweep->axes)
        g_string_append_printf(text, "%s%s%s%s",
                               !axis_index ? ""
                               : names     ? " "
                                           : ", ",
                               names || !point ? axis : "", names ? "=" : "",
                               point ? json_text_at(point->result->of->params, axis) : "");
    return names ? pool_text(page->pool, text->str) : page_short(page, text->str);
}

static const char **point_cells(Page *page, const Sweep *sweep, const SweepPoint *point)
{
    const char **cells = pool_alloc(page->pool, COLUMNS * sizeof *cells);
    bool known = !isnan(point->throughput.value);
    cells[POINT] = point_name(page, sweep, point, false);
    cells[THROUGHPUT] =
        known ? page_number(page, point->throughput.value, PAGE_DIGITS) : case_outcome(point->result);
    cells[RANGE] = page_range(page, point->throughput, PAGE_DIGITS);
    cells[SPEEDUP] = page_number(page, point->speedup.value, 3);
    cells[EFFICIENCY] = percent(page, point->efficiency);
    cells[THROTTLED] = isnan(point->throttled) ? ""
                       : point->throttled ? pool_text(page->pool, duration_rounded(point->throttled).text)
                                          : "0";
    return cells;
}

static void add_answer(Page *page, const Sweep *sweep, double tolerance)
{
    const SweepPoint *choice = sweep->recommended;
    const char *best = sweep->best ? point_name(page, sweep, sweep->best, true) : NULL;
    if (!choice) {
        page_paragraph(page, 2, "",
                       best ? pool_printf(page->pool, "The best is %s.", best)
                            : "No point passed, so there is no answer.");
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "The smallest allocation within %g%% of the best is %s.", 100 * tolerance,
                    point_name(page, sweep, choice, true));
    if (choice == sweep->points->pdata[sweep->points->len - 1])
        g_string_append(text, " It is the largest that was tried, so more may be faster still.");
    else if (isnan(choice->share.low))
        g_string_append(text, " That rests on one run of each.");
    else if (choice != sweep->proven)
        g_string_append_printf(
            text, " It gives %s to %s of the best (%s); more runs would settle that, and %s is sure to do.",
            percent(page, choice->share.low), percent(page, choice->share.high), best,
            point_name(page, sweep, sweep->proven, true));
    page_paragraph(page, 2, "", text->str);
    json_auto_t *resources = sweep_resources(sweep);
    const char *key;
    json_t *value;
    g_string_append(page->out, "\n");
    if (json_text_at(choice->result->of->params, "copies"))
        g_string_append_printf(page->out, "    copies: %ld\n", choice->copies);
    if (json_object_size(resources))
        g_string_append(page->out, "    resources:\n");
    json_object_foreach(resources, key, value)
        g_string_append_printf(page->out, text_is(key, "cpuset") ? "      %s: \"%s\"\n" : "      %s: %s\n",
                               key, json_string_value(value));
}

void page_sweeps(Page *page, const Result *result)
{
    EACH(const Sweep, sweep, result->sweeps) {
        GPtrArray *rows = pool_array(page->pool);
        const char *titles[COLUMNS] = { point_name(page, sweep, NULL, false),
                                        "throughput",
                                        "95% interval",
                                        "speed-up",
                                        "efficiency",
                                        "throttled" };
        g_ptr_array_add(rows, titles);
        EACH(const SweepPoint, point, sweep->points)
            g_ptr_array_add(rows, point_cells(page, sweep, point));
        for (int i = RANGE; i < COLUMNS; i++) {
            bool empty = true;
            EACH(const char *, cells, rows)
                empty &= cells == titles || !*cells[i];
            titles[i] = empty ? "" : titles[i];
        }
        g_autofree char *unit = sweep_unit(sweep);
        page_paragraph(page, 0, "sweep    ",
                       sweep->metric ? pool_printf(page->pool, "%s, by %s%s%s", sweep->label,
                                                   sweep->metric->name, unit ? " as " : "", unit ? unit : "")
                                     : sweep->label);
        page_table(page, "lrlrrr", rows);
        add_answer(page, sweep, suite_tolerance(result->record->suite));
        g_string_append_c(page->out, '\n');
    }
}

static const char *neighbour_of(const Slowdown *slowdown)
{
    const char *name = json_text_at(slowdown->together->of->params, PARAM_NEIGHBOUR);
    return slowdown->together->of->neighbours->len > 1 ? "all the others" : name ? name : "?";
}

/* The matrix is turned on its side, a row for each cell, since intervals leave no room for a column each. */
static void add_slowdowns(Page *page, const Result *result)
{
    GPtrArray *rows = pool_array(page->pool);
    const char *titles[] = { "victim", "neighbour", "slowdown", "95% interval", "overlap" };
    g_ptr_array_add(rows, titles);
    const CaseResult *last = NULL;
    EACH(const Slowdown, each, result->slowdowns) {
        const char *cells[] = {
            each->alone == last ? "" : page_short(page, each->alone->of->label),
            page_short(page, neighbour_of(each)),
            isnan(each->factor.value) ? "none" : pool_printf(page->pool, "%.2fx", each->factor.value),
            page_range(page, each->factor, 3), percent(page, floor(100 * each->overlap) / 100)
        };
        g_ptr_array_add(rows, memcpy(pool_alloc(page->pool, sizeof cells), cells, sizeof cells));
        last = each->alone;
    }
    page_table(page, "llrlr", rows);
}

/* Victims down and neighbours across, by number so that it fits. */
static void add_matrix(Page *page, const Result *result)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH(const Workload, workload, result->record->suite->workloads)
        if (workload_interferes(result->record->suite, workload))
            g_ptr_array_add(names, (void *)workload->name);
    GPtrArray *rows = pool_array(page->pool);
    int room = (PAGE_WIDTH - PAGE_LONGEST_NAME / 2) / (int)MAX(1, names->len) - 2;
    if (result->record->suite->interference.mode != INTERFERENCE_PAIRS || room < 5)
        return;
    const CaseResult *last = NULL;
    const char **cells = pool_alloc(page->pool, (names->len + 1) * sizeof *cells);
    cells[0] = "victim \\ beside";
    EACH(const char, name, names)
        cells[name_index + 1] = pool_keep(page->pool, text_excerpt(name, room), g_free);
    g_ptr_array_add(rows, cells);
    EACH(const Slowdown, each, result->slowdowns) {
        if (each->alone != last) {
            g_ptr_array_add(rows, cells = pool_alloc(page->pool, (names->len + 1) * sizeof *cells));
            for (guint i = 0; i <= names->len; i++)
                cells[i] = i ? "-" : page_short(page, each->alone->of->label);
        }
        last = each->alone;
        EACH(const char, name, names)
            if (text_is(name, neighbour_of(each)))
                cells[name_index + 1] =
                    isnan(each->factor.value) ? "none" : pool_printf(page->pool, "%.2f", each->factor.value);
    }
    char *alignment = pool_keep(page->pool, g_strnfill(names->len + 1, 'r'), g_free);
    *alignment = 'l';
    page_table(page, alignment, rows);
    g_string_append_c(page->out, '\n');
}

void page_interference(Page *page, const Result *result)
{
    if (!result->slowdowns->len)
        return;
    page_paragraph(page, 0, "slowdown ", "beside a neighbour, over alone");
    add_matrix(page, result);
    add_slowdowns(page, result);
    double tolerance = suite_tolerance(result->record->suite);
    g_autoptr(GString) harmful = g_string_new(NULL);
    int open = 0;
    EACH(const Slowdown, each, result->slowdowns) {
        Verdict verdict = slowdown_verdict(each, tolerance);
        if (verdict == VERDICT_FAIL)
            g_string_append_printf(harmful, "%s%s by %s", harmful->len ? ", " : "", each->alone->of->label,
                                   neighbour_of(each));
        open += verdict != VERDICT_FAIL && verdict != VERDICT_PASS;
    }
    page_paragraph(page, 2, "",
                   pool_printf(page->pool, "Slowed by more than %g%%: %s.%s", 100 * tolerance,
                               harmful->len ? harmful->str
                               : open       ? "none for certain"
                                            : "none",
                               open ? pool_printf(page->pool, " For %d of the %u, these runs cannot tell.",
                                                  open, result->slowdowns->len)
                                    : ""));
    g_string_append_c(page->out, '\n');
}
