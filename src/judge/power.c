#include "judge/power.h"

#include "base/text.h"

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

/* The mean watts by the power command. On each node, one attempt of a step carries the node's reading. A step
 * has no reading at all if its runner died while it ran. */
static Divisor metered_watts(const Case *bench_case)
{
    double total = 0;
    EACH(const Step, step, bench_case->steps) {
        if (!step_counts(step))
            continue;
        double watts = 0;
        EACH(const Attempt, attempt, step->attempts) {
            if (attempt->meter_error)
                return (Divisor){ NAN, .reason = attempt->meter_error };
            watts += attempt->metered_watts > 0 ? attempt->metered_watts : 0;
        }
        if (!watts)
            return (Divisor){
                NAN, .reason = "the power command was not run during an attempt that outlived its runner"
            };
        total += watts;
    }
    return (Divisor){ total / (double)bench_case->runs, "the whole node by the power command" };
}

/* The mean watts by the sensors. The power of the device that did the work must be known. For a GPU workload,
 * the CPU's power is added if it is known. */
static Divisor sensed_watts(double cpu, double gpu, bool uses_gpu)
{
    if (!((uses_gpu ? gpu : cpu) > 0))
        return (Divisor){
            NAN, .reason = uses_gpu ? "its GPUs' power was not read, and there is no power command"
                                    : "RAPL was not read, as it needs root, and there is no power command"
        };
    return !uses_gpu    ? (Divisor){ cpu, "CPU" }
           : isnan(cpu) ? (Divisor){ gpu, "GPU" }
                        : (Divisor){ gpu + cpu, "CPU and GPU" };
}

/* A GPU that is given only by the engine's arguments is not sampled. Dividing by the CPU's watts alone would
 * then overstate the figure per watt. */
static bool has_unwatched_gpu(const Case *bench_case)
{
    return text_is(json_text_at(bench_case->facts.app, "type"), "gpu") ||
           workload_has_engine_arg(bench_case->workload, "^--(nv|nvccli|rocm|gpus)(=|$)");
}

/* If the power command fails, the sensors are not used in its place, since they measure only a part of the
 * node's power. */
Power case_power(const Case *bench_case, const Suite *suite)
{
    if (!bench_case->runs)
        return (Power){ { NAN, .reason = "no run was measured" }, NAN, NAN };
    Power total = { 0 };
    bool uses_gpu = needs_gpu(&bench_case->needs) || has_unwatched_gpu(bench_case);
    EACH(const Step, step, bench_case->steps)
        if (step_counts(step))
            add_step(&total, step, &uses_gpu);
    double cpu = total.cpu / (double)bench_case->runs, gpu = total.gpu / (double)bench_case->runs;
    return (Power){ suite->telemetry.power_command ? metered_watts(bench_case)
                                                   : sensed_watts(cpu, gpu, uses_gpu),
                    cpu, gpu };
}
