/* The words that answer "how much does the server need?". */
#include "base/quantity.h"
#include "base/text.h"
#include "report/words.h"

#include <math.h>

enum { MOST_GATED_SHOWN = 3 };

#define IDLE_THROTTLING 0.01 /* of the time */

GPtrArray *gated_metrics(Page *page, const Sweep *sweep)
{
    GPtrArray *metrics = pool_array(page->pool);
    EACH(const Metric, declared, sweep->workload->metrics) {
        const MetricResult *found = NULL;
        EACH(const SweepPoint, point, sweep->points)
            if (!found && point->result->measured)
                found = case_metric(point->result, declared->name);
        if (found && metric_has_gate(declared) && metrics->len < MOST_GATED_SHOWN)
            g_ptr_array_add(metrics, (void *)found);
    }
    return metrics;
}

static const char *gates_cell(const SweepPoint *point)
{
    const CaseResult *result = point->result;
    if (!result->measured)
        return case_outcome(result);
    bool doubted = point->enough == ENOUGH_UNKNOWN;
    return result->verdict == VERDICT_PASS   ? doubted ? "met?" : "met"
           : result->verdict == VERDICT_FAIL ? doubted ? "missed?" : "missed"
                                             : "undecided";
}

static const char *cpus_cell(Page *page, double cpus)
{
    return isnan(cpus) ? "" : pool_printf(page->pool, "%.2f", cpus);
}

/* The columns of one row, or the titles for a NULL POINT. */
static GPtrArray *cells_of(Page *page, const Sweep *sweep, const GPtrArray *gated, const SweepPoint *point)
{
    Pool *pool = page->pool;
    GPtrArray *cells = pool_array(pool);
    g_ptr_array_add(cells, (void *)words_point(page, sweep, point));
    EACH(const MetricResult, metric, gated) {
        const MetricResult *own =
            point && point->result->measured ? case_metric(point->result, metric->name) : NULL;
        g_ptr_array_add(cells,
                        (void *)(point ? page_number(page, own ? own->interval.value : NAN, PAGE_DIGITS)
                                       : pool_printf(pool, "%s%s%s", metric->name, metric->unit ? ", " : "",
                                                     metric->unit ?: "")));
    }
    const ServerUse *use = point ? &point->server : NULL;
    const char *const titles[] = {
        sweep->by_gates ? "gates" : "throughput", "CPUs used", "throttled", "memory", "client CPUs", NULL
    };
    if (!use) {
        for (const char *const *title = titles; *title; title++)
            g_ptr_array_add(cells, (void *)*title);
        return cells;
    }
    g_ptr_array_add(cells, (void *)(sweep->by_gates || isnan(point->throughput.value)
                                        ? gates_cell(point)
                                        : page_number(page, point->throughput.value, PAGE_DIGITS)));
    g_ptr_array_add(cells, (void *)cpus_cell(page, use->cpus));
    g_ptr_array_add(cells, (void *)words_percent(page, use->throttled));
    g_ptr_array_add(cells, !isnan(use->memory) ? pool_text(pool, bytes_rounded(use->memory).text) : "");
    g_ptr_array_add(cells, pool_printf(pool, "%s%s", point->client_limit ? "full: " : "",
                                       cpus_cell(page, use->client_cpus)));
    return cells;
}

static void add_row(Page *page, Sheet *sheet, const GPtrArray *cells)
{
    memcpy(sheet_add_blank(page, sheet, ""), cells->pdata, cells->len * sizeof(char *));
}

Sheet sheet_of_server(Page *page, const Sweep *sweep)
{
    const GPtrArray *gated = gated_metrics(page, sweep), *titles = cells_of(page, sweep, gated, NULL);
    char *alignment = pool_keep(page->pool, g_strnfill(titles->len, 'r'), g_free);
    alignment[0] = 'l';
    alignment[1 + gated->len] = sweep->by_gates ? 'l' : 'r';
    Sheet sheet = sheet_new(page, alignment);
    add_row(page, &sheet, titles);
    EACH(const SweepPoint, point, sweep->points)
        add_row(page, &sheet, cells_of(page, sweep, gated, point));
    sheet_trim(&sheet);
    return sheet;
}

const char *words_server_title(Page *page, const Sweep *sweep)
{
    GPtrArray *gates = pool_array(page->pool);
    EACH(const MetricResult, metric, gated_metrics(page, sweep))
        g_ptr_array_add(gates, pool_printf(page->pool, "%s %s", metric->name, words_gate(page, metric)));
    return pool_printf(page->pool, "%s, under %s%s%s", sweep->server->name, sweep->label,
                       gates->len ? ", for " : "", words_joined(page, gates));
}

const char *words_client_bound(Page *page, const Sweep *sweep, const SweepPoint *point)
{
    bool met = sweep->by_gates && point->result->verdict == VERDICT_PASS;
    return pool_printf(page->pool,
                       "at %s the load generator, %s, was itself the bottleneck: %s. Give it more CPUs, "
                       "threads or copies%s.",
                       words_point_named(page, sweep, point), sweep->workload->name, point->client_limit,
                       met ? ", or a min on its rate, which shows that it delivered the load that you mean"
                           : "");
}

static const char *describe_none(Page *page, const Sweep *sweep)
{
    const SweepPoint *largest = sweep->culprit;
    bool has_room =
        !largest->result->evidence && largest->resources.cpus && largest->server.throttled < IDLE_THROTTLING;
    return pool_printf(
        page->pool, "No allocation meets the gates. At the largest, %s, %s. %s",
        words_point_named(page, sweep, largest), largest->result->reason,
        has_room ? "The server was hardly throttled there, so a larger CPU quota is unlikely to help."
                 : "Try larger ones.");
}

/* A sentence about the sizes below the answer, or an empty text. */
static const char *describe_smaller(Page *page, const Sweep *sweep)
{
    if (sweep->answer == sweep->points->pdata[0])
        return " It is the smallest that was tried, so less may do.";
    EACH(const SweepPoint, point, sweep->points) {
        const char *name = words_point_named(page, sweep, point);
        if (point == sweep->answer)
            break;
        if (point->enough == ENOUGH_YES)
            return pool_printf(page->pool, " %s met them too, but a larger one did not.", name);
        if (point->contender)
            return pool_printf(page->pool, " These runs cannot tell whether %s would do.", name);
    }
    return "";
}

const char *words_server_answer(Page *page, const Sweep *sweep)
{
    const SweepPoint *answer = sweep->answer, *culprit = sweep->culprit;
    if (answer)
        return pool_printf(page->pool, "The smallest allocation that is shown to meet the gates is %s.%s%s",
                           words_point_named(page, sweep, answer), describe_smaller(page, sweep),
                           answer->result->bench_case->runs == 1 ? " That rests on a single run." : "");
    const char *name = words_point_named(page, sweep, culprit);
    switch (sweep->obstacle) {
    case SWEEP_NO_PASS:
        return describe_none(page, sweep);
    case SWEEP_NOISE:
        return pool_printf(page->pool, NO_ALLOCATION ": at %s, %s. Next: %s.", name, culprit->result->reason,
                           culprit->result->hint);
    case SWEEP_INCONSISTENT:
        return pool_printf(
            page->pool,
            NO_ALLOCATION
            ": %s missed the gates, though a smaller one met them. Something other than its size is at work.",
            name);
    case SWEEP_MISSING_POINT:
        return pool_printf(page->pool, NO_ALLOCATION ": %s %s.", name,
                           culprit->result->verdict == VERDICT_FAIL ? "failed for another cause than its size"
                                                                    : "was not judged");
    default:
        return NULL;
    }
}
