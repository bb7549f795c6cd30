#include "judge/flags.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/shortfall.h"

#include <math.h>

#define LEAST_SECONDS 1.0 /* for the CPU's flags: below it, the kernel's ticks are too coarse */
#define MOST_THROTTLED 0.02
#define MOST_MEMORY_PRESSURE 0.05
#define MOST_OTHER_CPUS 0.3
#define MOST_OTHER_SHARE 0.05 /* of the machine's CPUs; the larger of these two limits applies */
#define GPU_BUSY 0.05

/* The attempt that is being looked at, and where its flags go. */
typedef struct {
    GPtrArray *flags;
    const Step *step;
    const Attempt *attempt;
    const char *gpu; /* the UUID of the GPU that is being looked at, or NULL */
    Pool *pool;
} FlagTarget;

G_GNUC_PRINTF(3, 4) static void flag(const FlagTarget *target, FlagKind kind, const char *format, ...)
{
    Flag *added = pool_alloc(target->pool, sizeof *added);
    *added = (Flag){ kind, target->step, target->attempt,
                     pool_keep(target->pool, FORMAT_ARGUMENTS(format), g_free), target->gpu };
    g_ptr_array_add(target->flags, added);
}

double other_cpus(const Step *step, const Telemetry *telemetry)
{
    double other = telemetry->machine_cpus;
    EACH(const Attempt, attempt, step->attempts) {
        const Telemetry *own = attempt->telemetry;
        other -= own ? own->cpus * own->seconds / telemetry->seconds : NAN;
    }
    return other;
}

static void flag_cpu(const FlagTarget *target, const Telemetry *telemetry)
{
    if (!(telemetry->seconds >= LEAST_SECONDS))
        return;
    /* On a machine that is all but idle, a tick or two would be a large share. */
    if (telemetry->steal > MOST_STEAL && telemetry->machine_cpus > MOST_OTHER_CPUS)
        flag(target, FLAG_STEAL, "the hypervisor took %.0f%% of the CPU time", 100 * telemetry->steal);
    if (telemetry->throttled > MOST_THROTTLED * telemetry->seconds &&
        !target->step->bench_case->needs.resources.cpus)
        flag(target, FLAG_THROTTLED, "a CPU quota that the suite did not ask for held it back for %s",
             duration_rounded(telemetry->throttled).text);
    if (telemetry->pressure_memory > MOST_MEMORY_PRESSURE)
        flag(target, FLAG_MEMORY_PRESSURE, "tasks waited for memory %.0f%% of the time",
             100 * telemetry->pressure_memory);
    double other = target->attempt->copy == 0 ? other_cpus(target->step, telemetry) : NAN;
    if (other > fmax(MOST_OTHER_CPUS, MOST_OTHER_SHARE * telemetry->machine_cpus_total))
        flag(target, FLAG_OTHER_LOAD, "other processes kept %s CPUs busy", number_rounded(other, 2).text);
}

static void flag_gpu(const FlagTarget *target, const GpuTelemetry *gpu)
{
    const Case *bench_case = target->step->bench_case;
    if (gpu->use == GPU_USE_IDLE || gpu->use == GPU_USE_UNUSED)
        flag(target, FLAG_GPU_IDLE, "GPU %g was idle in every sample", gpu->index);
    if (gpu->utilisation_before > GPU_BUSY && !bench_case->workload->beside && !bench_case->neighbours)
        flag(target, FLAG_GPU_BUSY, "GPU %g was still %.0f%% busy with other work when it began", gpu->index,
             100 * gpu->utilisation_before);
    /* A GPU under full load normally runs into its power cap. */
    for (Throttle reason = 0; reason < THROTTLE_COUNT; reason++)
        if (gpu->throttle_reasons.seen[reason] && reason != THROTTLE_POWER_CAP)
            flag(target, FLAG_GPU_SLOWDOWN, "GPU %g was slowed down (%s)", gpu->index,
                 throttle_names[reason]);
    if (gpu->ecc_corrected > 0)
        flag(target, FLAG_ECC, "GPU %g had corrected ECC errors (%g new)", gpu->index, gpu->ecc_corrected);
}

static void flag_attempt(FlagTarget target, const Record *record)
{
    const Case *bench_case = target.step->bench_case;
    const Telemetry *telemetry = target.attempt->telemetry;
    const GpuVendor *vendor = needs_vendor(&bench_case->needs, &bench_case->node);
    g_autoptr(Error) lack = NULL;
    if (shortfall_of(record, target.step, target.attempt, &lack))
        flag(&target, FLAG_SHORTFALL, "%s", lack->message);
    if (vendor && !gpu_vendor_can_be_sampled(vendor) && record->suite->telemetry.enabled)
        flag(&target, FLAG_GPU_UNWATCHED, "nothing shows that it used its GPU: seatrial cannot watch %s's",
             vendor->title);
    if (!telemetry)
        return;
    flag_cpu(&target, telemetry);
    if (telemetry->gpu_error)
        flag(&target, FLAG_GPU_UNWATCHED, "nothing shows that it used its GPU: %s", telemetry->gpu_error);
    EACH(const GpuTelemetry, gpu, telemetry->gpus) {
        target.gpu = gpu->uuid;
        flag_gpu(&target, gpu);
    }
}

static const Flag *starvation_in(const Record *record, const Step *step, Pool *pool)
{
    g_autoptr(GPtrArray) flags = g_ptr_array_new();
    EACH(const Attempt, attempt, step->attempts)
        if (!attempt->beside)
            flag_attempt((FlagTarget){ flags, step, attempt, .pool = pool }, record);
    EACH(const Flag, each, flags)
        if (each->kind == FLAG_STEAL || each->kind == FLAG_OTHER_LOAD || each->kind == FLAG_THROTTLED ||
            each->kind == FLAG_GPU_BUSY)
            return each;
    return NULL;
}

const Flag *flags_starvation(const Record *record, const CaseResult *result)
{
    const Flag *found = NULL;
    int lead = 0;
    EACH(const Step, step, result->bench_case->steps) {
        if (result->measured ? !step_counts(step) : step->cause != result->evidence)
            continue;
        const Flag *flag = starvation_in(record, step, result->pool);
        found = found ?: flag;
        lead += flag ? 1 : -1;
    }
    return lead >= 0 ? found : NULL;
}

Claim starvation_claim(const Flag *flag, const char *complaint, Pool *pool)
{
    return (Claim){ ABOUT_SPEED, CLAIM_UNPROVEN,
                    pool_printf(pool, "it was starved: %s, and %s", flag->message, complaint),
                    "stop the other load, and test it again" };
}

static long count_flagged_steps(const GPtrArray *flags, FlagKind kind)
{
    long count = 0;
    const Step *last = NULL;
    EACH(const Flag, each, flags)
        if (each->kind == kind && each->step != last) {
            last = each->step;
            count++;
        }
    return count;
}

/* Gives one warning for each kind of flag that a case has, in the words of the first of that kind. */
static void warn(Result *result, const CaseResult *flagged)
{
    const Case *bench_case = flagged->bench_case;
    bool warned[FLAG_KIND_COUNT] = { false };
    EACH(const Flag, each, flagged->flags) {
        if (!warned[each->kind])
            result_warn(result, WARN_FLAG + each->kind, "%s: in %ld of %ld run%s, %s%s%s", bench_case->label,
                        count_flagged_steps(flagged->flags, each->kind), bench_case->runs,
                        plural(bench_case->runs), each->message, each->gpu ? "; it is " : "",
                        each->gpu ?: "");
        warned[each->kind] = true;
    }
}

void judge_flags(Result *result)
{
    EACH(CaseResult, each, result->cases) {
        each->flags = pool_array(result->pool);
        EACH(const Step, step, each->bench_case->steps)
            EACH(const Attempt, attempt, step->attempts)
                if (step_counts(step) && !attempt->beside)
                    flag_attempt((FlagTarget){ each->flags, step, attempt, .pool = result->pool },
                                 result->record);
        warn(result, each);
    }
    const char *unrestored = result->record->engine.unrestored;
    if (unrestored)
        result_warn(result, WARN_UNRESTORED, "%s", unrestored);
}
