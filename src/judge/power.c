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

/* One attempt on each node has that node's figure. A step without any was run by a runner that died. */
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

/* The device that does the work must be known. Beside a GPU, the CPU counts if it is known too. */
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

/* A GPU that only the engine's arguments give is not sampled, and the CPU's watts alone would flatter it. */
static bool has_unwatched_gpu(const Case *bench_case)
{
    return text_is(json_text_at(bench_case->facts.app, "type"), "gpu") ||
           workload_has_engine_arg(bench_case->workload, "^--(nv|nvccli|rocm|gpus)(=|$)");
}

/* A command that fails does not fall back on the sensors, whose figure would be another and a smaller one. */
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
