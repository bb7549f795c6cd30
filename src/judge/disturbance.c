#include "judge/disturbance.h"

#include "base/quantity.h"
#include "judge/flags.h"

#include <math.h>

#define LEAST_CPU_SECONDS 0.02 /* a workload that only sleeps cannot be starved */
#define LEAST_OTHER_CPUS 0.3
#define LEAST_OTHER_SHARE 0.05 /* of the workload's own, where that is more */
#define FULL 0.9
#define MOST_WAITING 0.2
#define MOST_STEAL 0.05

/* Other load does no harm while there are CPUs to spare, so the flag for it is not the test. It starves a
 * workload if the machine is full, or if tasks queue for the few CPUs that they may use. Unlike the flags
 * this heeds runs of under a second, since half of the runs must agree. */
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

static bool holds_back(const Flag *flag)
{
    if (flag->kind == FLAG_MEMORY_PRESSURE) /* under a limit, that may be the very thing that is measured */
        return !flag->step->bench_case->needs.resources.memory;
    return flag->kind == FLAG_THROTTLED || flag->kind == FLAG_GPU_BUSY || flag->kind == FLAG_GPU_SLOWDOWN;
}

const char *case_disturbance(const CaseResult *result)
{
    g_autoptr(GHashTable) flagged = g_hash_table_new(NULL, NULL);
    EACH(const Flag, flag, result->flags)
        if (holds_back(flag))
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
