#include "judge/disturbance.h"

#include "base/quantity.h"
#include "judge/flags.h"

#include <math.h>

#define LEAST_CPU_SECONDS 0.02 /* a workload that only sleeps cannot be starved */
#define LEAST_OTHER_CPUS 0.3
#define LEAST_OTHER_SHARE 0.05 /* of the workload's own CPU use; the larger of these two limits applies */
#define FULL 0.9
#define MOST_WAITING 0.2

/* Describes how STEP was starved of CPU, or returns NULL. Other load does no harm while there are CPUs to
 * spare, so FLAG_OTHER_LOAD is not enough: the machine must be full, or tasks must be queueing for the CPUs
 * that they may use. Unlike the flags, this also looks at runs of under a second, which is safe because half
 * of the runs must agree. */
static const char *starvation(const Step *step, Pool *pool)
{
    const Telemetry *telemetry = ((Attempt *)step->attempts->pdata[0])->telemetry;
    if (!telemetry || telemetry->cpus * telemetry->seconds < LEAST_CPU_SECONDS)
        return NULL;
    if (telemetry->steal > MOST_STEAL)
        return pool_printf(pool, "the hypervisor took %.0f%% of the CPU time", 100 * telemetry->steal);
    double other = other_cpus(step, telemetry), own = telemetry->machine_cpus - other;
    double waiting = telemetry->pressure_cpu - fmax(0, telemetry->throttled) / telemetry->seconds;
    bool crowded = telemetry->machine_cpus >= FULL * telemetry->machine_cpus_total || waiting > MOST_WAITING;
    return crowded && other > fmax(LEAST_OTHER_CPUS, LEAST_OTHER_SHARE * own)
               ? pool_printf(pool, "other processes kept %s CPUs busy", number_rounded(other, 2).text)
               : NULL;
}

static bool slows_workload(const Flag *flag)
{
    /* under a memory limit, the pressure may be what is being measured */
    if (flag->kind == FLAG_MEMORY_PRESSURE)
        return !flag->step->bench_case->needs.resources.memory;
    return flag->kind == FLAG_THROTTLED || flag->kind == FLAG_GPU_BUSY || flag->kind == FLAG_GPU_SLOWDOWN;
}

const char *case_disturbance(const CaseResult *result)
{
    g_autoptr(GHashTable) flagged = g_hash_table_new(NULL, NULL);
    EACH(const Flag, flag, result->flags)
        if (slows_workload(flag))
            g_hash_table_insert(flagged, (void *)flag->step, (void *)flag->message);
    const char *first = NULL;
    long count = 0;
    EACH(const Step, step, result->bench_case->steps) {
        if (!step_counts(step))
            continue;
        const char *cause = starvation(step, result->pool) ?: g_hash_table_lookup(flagged, step);
        first = first ?: cause;
        count += cause != NULL;
    }
    return 2 * count >= result->bench_case->runs ? first : NULL;
}
