/* The words that answer "what may share a node?". */
#include "base/text.h"
#include "report/words.h"

#include <math.h>

static const char *neighbour_of(const Slowdown *slowdown)
{
    const char *name = json_text_at(slowdown->together->bench_case->params, PARAM_NEIGHBOUR);
    return slowdown->together->bench_case->neighbours->len > 1 ? "all the others" : name ? name : "?";
}

static const char *factor_of(Page *page, const Slowdown *slowdown)
{
    return isnan(slowdown->factor.value) ? "none" : pool_printf(page->pool, "%.2f", slowdown->factor.value);
}

const char *words_matrix_cell(Page *page, const Slowdown *slowdown, const char *times)
{
    if (!slowdown || slowdown->kind == SLOWDOWN_UNMEASURED)
        return slowdown ? "none" : "-";
    return pool_printf(page->pool, slowdown->kind == SLOWDOWN_UNDECIDED ? "(%s%s?)" : "%s%s",
                       factor_of(page, slowdown), times);
}

const char *words_matrix_legend(const Result *result)
{
    EACH(const Slowdown, each, result->slowdowns)
        if (each->kind == SLOWDOWN_UNDECIDED)
            return "A figure in brackets is undecided: it may lie on either side of the tolerance.";
    return NULL;
}

Sheet sheet_of_slowdowns(Page *page, const Result *result)
{
    static const char *const harmful[] = { [SLOWDOWN_UNMEASURED] = "",
                                           [SLOWDOWN_TOLERABLE] = "no",
                                           [SLOWDOWN_UNDECIDED] = "undecided",
                                           [SLOWDOWN_HARMFUL] = "yes" };
    Sheet sheet = sheet_new(page, "llrlrl");
    sheet_add(page, &sheet, "victim", "neighbour", "slowdown", "95% interval", "overlap", "harmful");
    EACH(const Slowdown, each, result->slowdowns)
        sheet_add(page, &sheet, each->alone->bench_case->label, neighbour_of(each), factor_of(page, each),
                  page_interval(page, NULL, each->factor, 3),
                  words_percent(page, floor(100 * each->overlap) / 100), harmful[each->kind]);
    sheet_trim(&sheet);
    return sheet;
}

SlowdownMatrix matrix_of_slowdowns(Page *page, const Result *result)
{
    const Suite *suite = result->record->suite;
    SlowdownMatrix matrix = { pool_array(page->pool), pool_array(page->pool) };
    if (suite->interference.mode != INTERFERENCE_PAIRS)
        return matrix;
    EACH(const Workload, workload, suite->workloads)
        if (workload_interferes(suite, workload))
            g_ptr_array_add(matrix.neighbours, (void *)workload->name);
    SlowdownRow *row = NULL;
    EACH(const Slowdown, each, result->slowdowns) {
        if (!row || row->alone != each->alone) {
            row = pool_alloc(page->pool, sizeof *row);
            *row = (SlowdownRow){ each->alone, pool_array(page->pool) };
            g_ptr_array_set_size(row->cells, matrix.neighbours->len);
            g_ptr_array_add(matrix.rows, row);
        }
        guint column;
        if (g_ptr_array_find_with_equal_func(matrix.neighbours, neighbour_of(each), g_str_equal, &column))
            row->cells->pdata[column] = (void *)each;
    }
    return matrix;
}

const char *words_slowdown_answer(Page *page, const Result *result)
{
    double tolerance = suite_tolerance(result->record->suite);
    g_autoptr(GString) harmful = g_string_new(NULL);
    const char *aside = "";
    int open = 0;
    long more_runs = 0;
    EACH(const Slowdown, each, result->slowdowns) {
        if (each->kind == SLOWDOWN_HARMFUL)
            g_string_append_printf(harmful, "%s%s by %s", harmful->len ? ", " : "",
                                   each->alone->bench_case->label, neighbour_of(each));
        if (each->disturbance && !*aside)
            aside = pool_printf(page->pool, " While %s ran alone, %s, which can hide a slowdown.",
                                each->alone->bench_case->label, each->disturbance);
        more_runs = MAX(more_runs, each->more_runs);
        open += each->kind == SLOWDOWN_UNDECIDED || each->kind == SLOWDOWN_UNMEASURED;
    }
    if (!harmful->len)
        g_string_append(harmful, open ? "none for certain" : "none");
    return pool_printf(page->pool, "Slowed by more than %g%%: %s.%s%s%s%s", 100 * tolerance, harmful->str,
                       open ? pool_printf(page->pool, " For %d of the %u, these runs cannot tell.", open,
                                          result->slowdowns->len)
                            : "",
                       aside, more_runs ? " " : "",
                       more_runs ? words_more_runs(page, result, more_runs) : "");
}
