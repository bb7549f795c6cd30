#include "judge/cores.h"

#include "base/os/cpus.h"

#include <math.h>

#define MOST_BUSY_SHARE 1.25 /* a program may have a thread or a helper beside its workers */
#define SHORTEST_S 0.1

double case_busy_beyond(const CaseResult *result, double allowed)
{
    const MetricResult *wall = case_metric(result, usage_metrics[USAGE_WALL_TIME].name),
                       *cpu = case_metric(result, usage_metrics[USAGE_CPU_TIME].name);
    double busy =
        wall && cpu && wall->interval.value >= SHORTEST_S ? cpu->interval.value / wall->interval.value : 0;
    return busy > MOST_BUSY_SHARE * allowed ? busy : 0;
}

/* The CPUs that one attempt could use. If no shim read that back, it is the number that the plan gave it. */
static double cpus_of_attempt(const CaseResult *result, const Record *record)
{
    const Resources *resources = &result->bench_case->needs.resources;
    if (!isnan(result->granted.cpus.most) || record->header.imported)
        return result->granted.cpus.most;
    CpuSet set;
    double cpus = fmin(result->bench_case->node.usable_cpus, resources->cpus ? resources->cpus : NAN);
    return resources->cpuset && cpuset_parse(resources->cpuset, &set, NULL) ? fmin(cpus, cpuset_count(&set))
                                                                            : cpus;
}

/* How many processes of the workload a node runs: its copies, or its ranks. */
static double copies_on_node(const Case *bench_case)
{
    return bench_case->needs.each_gpu == EACH_GPU_TOGETHER
               ? node_gpu_count(&bench_case->node)
               : (double)workload_copies(bench_case->workload, bench_case->params);
}

/* Each copy has a CPU quota of its own, so their quotas add up. Ranks share one quota, and copies without a
 * quota share the node. */
static double cpus_on_node(const CaseResult *result, const Record *record)
{
    const Case *bench_case = result->bench_case;
    double each = cpus_of_attempt(result, record);
    if (!bench_case->needs.resources.cpus || workload_has_ranks(bench_case->workload) || isnan(each))
        return each;
    return fmin(each * copies_on_node(bench_case), bench_case->node.usable_cpus);
}

/* Builtins and HEP workloads report how many threads they ran, even when one of their arguments chose the
 * number. */
static double threads_of(const Case *bench_case, const Record *record)
{
    double reported = json_figure_at(bench_case->facts.run_info, "threads");
    long told = workload_threads(bench_case->workload, bench_case->params);
    if ((bench_case->workload->builtin || record->header.hep_score) && reported >= 1)
        return reported;
    return told ? (double)told : NAN;
}

static Divisor cores_on_node(const CaseResult *result, const Record *record)
{
    const Case *bench_case = result->bench_case;
    const Node *node = &bench_case->node;
    double granted = cpus_on_node(result, record),
           threads = threads_of(bench_case, record) * copies_on_node(bench_case);
    Divisor given = { granted, "the CPUs that it was granted" };
    if (record->header.hep.cores_basis) {
        given = (Divisor){ record->header.hep.cores, record->header.hep.cores_basis };
        granted = fmax(granted, given.value);
    } else if (node->slot && (node->usable_cpus < granted || isnan(result->granted.cpus.most))) {
        given =
            (Divisor){ fmin(granted, node->usable_cpus), pool_printf(result->pool, SLOT_BASIS, node->slot) };
    }
    /* A batch slot does not limit the threads, but no more of them can run at once than there are CPUs. */
    if (isnan(threads) || fmin(threads, granted) == given.value)
        return given;
    return threads <= granted ? (Divisor){ threads, THREADS_BASIS }
                              : (Divisor){ granted, "the CPUs that it was granted" };
}

Divisor case_cores(const CaseResult *result, const Record *record)
{
    const Case *bench_case = result->bench_case;
    Divisor cores = cores_on_node(result, record);
    if (!bench_case->runs || !(cores.value > 0))
        return (Divisor){ NAN, .reason = "nothing shows how many CPUs it had" };
    if (isnan(result->granted.cpus.most) &&
        workload_has_engine_arg(bench_case->workload, "^--cpu(s|set-cpus|-quota)(=|$)"))
        return (Divisor){ NAN,
                          .reason = "its engine's arguments limit its CPUs, and no shim read that back" };
    if (workload_has_ranks(bench_case->workload))
        cores.value *= bench_case->team->len;
    return cores;
}
