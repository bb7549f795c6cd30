#include "plan/estimate.h"

#include "base/quantity.h"
#include "base/text.h"
#include "plan/plan.h"

#include <math.h>

#define USUAL_OVERHEAD_S 2

/* Returns the seconds that one attempt takes according to the suite, or NaN. */
static double stated_seconds(const Workload *workload)
{
    double duration = NAN;
    for (const char **word = workload->args; workload->builtin && word && *word; word++)
        if (text_is(*word, "--duration") && !(word[1] && duration_parse(word[1], &duration, NULL)))
            return NAN;
    return isnan(duration) ? workload->overhead ?: NAN : duration + (workload->overhead ?: USUAL_OVERHEAD_S);
}

/* How many teams of SIZE nodes run at the same time, on NODES nodes in all. */
static double side_by_side(const Suite *suite, guint size, guint nodes)
{
    return CLAMP((double)nodes / size, 1, (double)suite->engine.parallel);
}

static long steps_left(const Repeat *repeat, long warmups, long runs, long wanted)
{
    return repeat->warmup - warmups + MAX(1, (wanted ?: MAX(repeat->runs, repeat->min)) - runs);
}

Estimate plan_estimate(const Record *record)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    Estimate estimate = { 0 };
    double spent = 0;
    EACH(Case, bench_case, record->cases) {
        estimate.done += bench_case->warmups + bench_case->runs + bench_case->failures;
        spent += bench_case->seconds;
        if (!case_wants_step(bench_case))
            continue;
        g_ptr_array_add(waiting, bench_case);
        EACH(const Node, node, bench_case->team)
            g_hash_table_add(nodes, (void *)(node->name ?: ""));
    }
    estimate.total = estimate.done;
    EACH(const Case, bench_case, waiting) {
        long done = bench_case->warmups + bench_case->runs + bench_case->failures,
             left = steps_left(&bench_case->workload->policy.repeat, bench_case->warmups, bench_case->runs,
                               bench_case->wanted_runs);
        double each = done ? bench_case->seconds / (double)done : stated_seconds(bench_case->workload);
        /* With nothing else to go by, use the mean of the steps that have run. */
        each = isnan(each) && estimate.done ? spent / (double)estimate.done : each;
        estimate.total += left;
        estimate.seconds += (double)left * each /
                            side_by_side(record->suite, bench_case->team->len, g_hash_table_size(nodes));
    }
    return estimate;
}

void estimate_add_team(Estimate *estimate, const Suite *suite, const Workload *workload, guint size,
                       guint nodes)
{
    long steps = (long)workload_points(workload) * steps_left(&workload->policy.repeat, 0, 0, 0);
    estimate->total += steps;
    estimate->seconds += (double)steps * fmax(0, stated_seconds(workload)) / side_by_side(suite, size, nodes);
}
