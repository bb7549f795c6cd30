#include "judge/power.h"

#include <math.h>

/* Copies that share a node or a GPU each report all of its power, so each node and GPU is counted only once.
 */
static void add_step(Power *total, const Step *step, bool *uses_gpu)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const Attempt, attempt, step->attempts) {
        if (attempt->beside)
            continue;
        const Telemetry *telemetry = attempt->telemetry;
        const GPtrArray *gpus = telemetry ? telemetry->gpus : NULL;
        if (g_hash_table_add(seen, attempt->node ? attempt->node : ""))
            total->cpu += telemetry ? telemetry->cpu_joules / telemetry->seconds : NAN;
        *uses_gpu |= gpus != NULL;
        if (array_length(gpus) == 0)
            total->gpu = NAN;
        EACH(const GpuTelemetry, gpu, gpus)
            if (!gpu->uuid || g_hash_table_add(seen, (void *)gpu->uuid))
                total->gpu += gpu->watts;
    }
}

static Power power_of(const Case *bench_case)
{
    Power total = { 0 };
    bool uses_gpu = needs_gpu(&bench_case->needs);
    EACH(const Step, step, bench_case->steps)
        if (step_counts(step))
            add_step(&total, step, &uses_gpu);
    double runs = bench_case->runs ? (double)bench_case->runs : NAN, cpu = total.cpu / runs,
           gpu = total.gpu / runs;
    /* The device that does the work must be known. Beside a GPU, the CPU counts if it is known too. */
    double watts = !uses_gpu ? cpu : isnan(cpu) ? gpu : gpu + cpu;
    return (Power){ watts > 0 ? watts : NAN, cpu, gpu };
}

/* The watts are blended as the score is: geometrically, a workload's weight being shared among its cases. */
void judge_power(Result *result)
{
    double sum = 0, weights = 0;
    EACH(const Workload, workload, result->record->suite->workloads) {
        double logarithms = 0, cases = 0;
        EACH(CaseResult, each, result->cases)
            if (each->bench_case->workload == workload) {
                each->power = power_of(each->bench_case);
                logarithms += case_is_scored(each->bench_case) ? log(each->power.watts) : 0;
                cases += case_is_scored(each->bench_case);
            }
        if (cases && workload_references(workload)) {
            sum += workload->weight * logarithms / cases;
            weights += workload->weight;
        }
    }
    result->score_per_watt = weights ? result->score.value / exp(sum / weights) : NAN;
}
