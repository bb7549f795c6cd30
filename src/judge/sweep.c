/* Finds the sweeps among a run's cases, and how much each of their points gives. */
#include "base/os/cpus.h"
#include "base/text.h"
#include "judge/ratios.h"
#include "judge/series.h"
#include "judge/server-use.h"
#include "judge/stats.h"
#include "judge/studies.h"
#include "model/servers.h"

#include <math.h>

static const char *const resource_keys[] = { "gpus", "cpus", "cpuset", "memory", "copies", NULL };

static bool varies(const Workload *workload, const char *key)
{
    return json_array_size(json_object_get(workload->matrix, key)) > 1;
}

/* The parameters that a sweep of WORKLOAD runs along. If any resources vary, they are the axes and *SIZES is
 * set. Otherwise the axes are all the parameters that vary. The resources are SERVER's, unless SERVER is
 * NULL. */
static GPtrArray *axes_of(const Workload *workload, const Workload *server, bool *sizes, Pool *pool)
{
    GPtrArray *axes = pool_array(pool);
    for (const char *const *key = resource_keys; *key; key++)
        if (varies(server ?: workload, *key))
            g_ptr_array_add(axes,
                            server ? pool_keep(pool, server_parameter(server, *key), g_free) : (void *)*key);
    /* If a resource varies too, threads are no axis, and each number of threads gets a sweep of its own. */
    if (!axes->len && varies(workload, "threads") && workload_scans_threads(workload))
        g_ptr_array_add(axes, "threads");
    *sizes = axes->len;
    if (*sizes)
        return axes;
    const char *key;
    json_t *values;
    json_object_foreach(workload->matrix, key, values)
        if (json_array_size(values) > 1)
            g_ptr_array_add(axes, (void *)key);
    return axes;
}

static double cpus_of(const SweepPoint *point)
{
    CpuSet set;
    const Resources *has = &point->resources;
    double allowed = has->cpuset && cpuset_parse(has->cpuset, &set, NULL) ? cpuset_count(&set) : INFINITY;
    return has->cpus ? fmin(has->cpus, allowed) : allowed;
}

static double gpus_of(const SweepPoint *point)
{
    return (double)(point->resources.gpus < 0 ? node_gpu_count(&point->result->bench_case->node)
                                              : point->resources.gpus);
}

static double threads_of(const SweepPoint *point)
{
    const Case *bench_case = point->result->bench_case;
    return (double)workload_threads(bench_case->workload, bench_case->params);
}

/* Orders points from small to large, by their GPUs, then their CPUs, memory, copies and threads. */
static int by_size(const void *a, const void *b)
{
    const SweepPoint *points[] = { *(SweepPoint *const *)a, *(SweepPoint *const *)b };
    double sizes[2][4];
    for (int i = 0; i < 2; i++) {
        double copies = (double)points[i]->copies;
        memcpy(sizes[i],
               (double[]){ copies * gpus_of(points[i]), copies * cpus_of(points[i]),
                           copies * points[i]->resources.memory, copies },
               sizeof sizes[i]);
    }
    for (int k = 0; k < 4; k++)
        if (sizes[0][k] != sizes[1][k])
            return sizes[0][k] < sizes[1][k] ? -1 : 1;
    return (threads_of(points[0]) > threads_of(points[1])) - (threads_of(points[0]) < threads_of(points[1]));
}

/* How much POINT has of the resource that is swept, which its efficiency is relative to. NaN for a resource
 * such as memory, where twice as much is not expected to give twice the speed. */
static double amount_of(const Sweep *sweep, const SweepPoint *point)
{
    const Workload *workload = sweep->server ?: sweep->workload;
    double each = varies(workload, "gpus")                                 ? gpus_of(point)
                  : varies(workload, "cpus") || varies(workload, "cpuset") ? cpus_of(point)
                  : varies(workload, "copies")                             ? 1
                  : sweep_scans_threads(sweep)                             ? threads_of(point)
                                                                           : NAN;
    return each > 0 ? each * (double)point->copies : NAN;
}

static double throttled_time(const Case *bench_case)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    EACH(const Step, step, bench_case->steps) {
        double sum = step_counts(step) ? 0 : NAN;
        EACH(const Attempt, attempt, step->attempts)
            if (!attempt->beside)
                sum += attempt->telemetry ? attempt->telemetry->throttled : NAN;
        if (!isnan(sum))
            g_array_append_val(times, sum);
    }
    return stats_interval(doubles_of(times), times->len).value;
}

static SweepPoint *point_new(const CaseResult *result, const Workload *server, Pool *pool)
{
    const Case *bench_case = result->bench_case;
    SweepPoint *point = pool_alloc(pool, sizeof *point);
    *point = (SweepPoint){ result,
                           workload_resources(bench_case->workload, bench_case->params, pool),
                           workload_copies(bench_case->workload, bench_case->params),
                           .throughput = interval_unknown,
                           .speedup = interval_unknown,
                           .share = interval_unknown,
                           .efficiency = NAN,
                           .throttled = throttled_time(bench_case) };
    if (server) {
        point->resources = workload_resources(server, server_params(server, bench_case->params, pool), pool);
        server_use_measure(point, server);
    }
    return point;
}

/* Sets the throughput. A metric that is a time is inverted into runs per unit of time, where each copy counts
 * as one run. */
static void measure(SweepPoint *point, const char *name)
{
    const MetricResult *metric = case_metric(point->result, name);
    if (!point->result->measured || !metric || !(metric->interval.value > 0))
        return;
    double runs = (double)point->copies;
    point->throughput = metric->better == BETTER_HIGHER
                            ? metric->interval
                            : interval_ratio((Interval){ runs, runs, runs }, metric->interval);
}

Interval sweep_ratio(const Sweep *sweep, const SweepPoint *point, const SweepPoint *other, double chance)
{
    if (point == other)
        return (Interval){ 1, 1, 1 };
    if (isnan(point->throughput.value + other->throughput.value))
        return interval_unknown;
    if (sweep->metric->better == BETTER_HIGHER)
        return ratios_between(point->result, other->result, sweep->metric->name, chance);
    Interval ratio = ratios_between(other->result, point->result, sweep->metric->name, chance);
    double runs = (double)point->copies / (double)other->copies;
    return (Interval){ runs * ratio.value, runs * ratio.low, runs * ratio.high };
}

static void compare_points(Sweep *sweep)
{
    const SweepPoint *first = NULL;
    EACH(SweepPoint, point, sweep->points) {
        measure(point, sweep->metric->name);
        if (isnan(point->throughput.value))
            continue;
        first = first ? first : point;
        point->speedup = sweep_ratio(sweep, point, first, 0.05);
        point->efficiency = point->speedup.value * amount_of(sweep, first) / amount_of(sweep, point);
        if (point->result->verdict == VERDICT_PASS &&
            (!sweep->top || point->throughput.value > sweep->top->throughput.value))
            sweep->top = point;
    }
    if (sweep->top)
        EACH(SweepPoint, point, sweep->points)
            point->share = sweep_ratio(sweep, point, sweep->top, 0.05);
}

static void warn_of_nodes(Result *result, const Sweep *sweep)
{
    const char *first = NULL;
    EACH(const SweepPoint, point, sweep->points)
        EACH(const Step, step, point->result->bench_case->steps) {
            const char *node = step_counts(step) ? ((Attempt *)step->attempts->pdata[0])->node : NULL;
            first = first ? first : node;
            if (node && !text_is(node, first)) {
                result_warn(result, WARN_STUDY,
                            "%s: the sweep ran on %s and on %s; if those differ, choose one with 'nodes'",
                            sweep->label, first, node);
                return;
            }
        }
}

static void conclude(Result *result, Sweep *sweep)
{
    if (sweep->sizes)
        g_ptr_array_sort(sweep->points, by_size);
    EACH(const SweepPoint, point, sweep->points)
        if (!sweep->metric && point->result->measured)
            sweep->metric = case_main_metric(point->result);
    if (sweep->metric)
        compare_points(sweep);
    warn_of_nodes(result, sweep);
}

void judge_sweeps(Result *result)
{
    g_autoptr(GHashTable) by_rest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Sweep model = { 0 };
    EACH(const CaseResult, each, result->cases) {
        if (each->bench_case->workload != model.workload) {
            model.workload = each->bench_case->workload;
            model.server = sized_server(result->record->suite, model.workload, NULL);
            /* With BY_GATES, a size that misses its gates is part of the answer and not a failure. That would
             * excuse a regression too, so it is off when the suite has that gate. */
            model.by_gates = model.server && workload_has_gate(model.workload) &&
                             !result->record->suite->fail_on_regression;
            model.axes = axes_of(model.workload, model.server, &model.sizes, result->pool);
            model.alternatives = model.sizes || result->record->header.swept;
            EACH(const char, axis, model.axes)
                model.alternatives |= g_strv_contains(WORDS("threads", "image"), server_key(axis) ?: axis);
        }
        if (!array_length(model.axes) || result->record->suite->fleet.enabled)
            continue;
        if (each->bench_case->pairing && !model.sizes && !suite_compares_workloads(result->record->suite))
            continue; /* the paired comparison already reports these cases */
        json_auto_t *fixed = json_copy(each->bench_case->params);
        EACH(const char, axis, model.axes)
            json_object_del(fixed, axis);
        g_autofree char *rest = json_format(fixed, STYLE_SORTED),
                        *key = g_strconcat(model.workload->name, rest, each->bench_case->node.name, NULL);
        Sweep *sweep = g_hash_table_lookup(by_rest, key);
        if (!sweep) {
            sweep = memcpy(pool_alloc(result->pool, sizeof model), &model, sizeof model);
            sweep->fixed = json_keep(result->pool, json_incref(fixed));
            sweep->label = pool_keep(result->pool, case_label(each->bench_case, fixed), g_free);
            sweep->points = pool_array(result->pool);
            g_hash_table_insert(by_rest, g_steal_pointer(&key), sweep);
            g_ptr_array_add(result->sweeps, sweep);
        }
        g_ptr_array_add(sweep->points, point_new(each, model.server, result->pool));
    }
    EACH(Sweep, sweep, result->sweeps)
        conclude(result, sweep);
}
