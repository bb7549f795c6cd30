#include "judge/gpu-load.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

#define POWER_FIGURE "power"

static const struct {
    Throttle reason;
    /* if false, it counts only under a sustained load, since it can show briefly on a healthy GPU */
    bool any_load;
    const char *cause, *hint;
} slowdowns[] = {
    { THROTTLE_POWER_BRAKE, true, "by its power brake",
      "look at the power supplies, their cables and the BMC's power cap" },
    { THROTTLE_HARDWARE_THERMAL, true, "by its hardware, for heat", "look at its cooling" },
    { THROTTLE_HARDWARE_SLOWDOWN, false, "by its hardware", "look at its power and its cooling" },
    { THROTTLE_SOFTWARE_THERMAL, false, "by its driver, for heat", "look at its cooling" },
};

typedef struct {
    CaseResult *result;
    const Suite *suite;
    GHashTable *blamed; /* the interned names of the GPUs that have been blamed */
    guint at_power, unread;
} LoadReview;

static const char *name_of(const GpuTelemetry *gpu)
{
    g_autofree char *numbered = g_strdup_printf("GPU %g", gpu->index);
    return gpu->uuid ?: g_intern_string(numbered);
}

/* Breaks a claim about GPU, once for each GPU. The fault is also noted on that GPU's part of the main metric,
 * which is where reports look for faulty parts. */
static void blame_gpu(LoadReview *review, const GpuTelemetry *gpu, const char *what, const char *hint)
{
    CaseResult *result = review->result;
    if (!g_hash_table_add(review->blamed, (void *)name_of(gpu)))
        return;
    const char *text = pool_printf(result->pool, "%s %s", name_of(gpu), what);
    const MetricResult *metric = case_main_metric(result);
    EACH(PartSeries, part, metric ? metric->parts : NULL)
        if (text_is(part->name, gpu->uuid))
            part->shortfall =
                part->shortfall ? pool_printf(result->pool, "%s; it %s", part->shortfall, what) : text;
    result->gpu_faults++;
    case_claim(result, (Claim){ ABOUT_HEALTH, CLAIM_BROKEN, text, hint });
}

/* Checks that GPU reached its expected power. GPU is NULL if the sampler did not see the GPU that did the
 * work. */
static void check_power(LoadReview *review, const GpuTelemetry *gpu, const Breakdown *origin)
{
    const Suite *suite = review->suite;
    Expectation power = hardware_expect(
        &suite->hardware, &suite->shipped_hardware,
        &(HardwareQuery){ review->result->bench_case->workload->name, POWER_FIGURE, "W", false, POWER_FIGURE,
                          origin ? origin->device : NULL, origin ? origin->units : -1, NAN });
    if (!power.basis)
        return;
    if (!gpu || isnan(gpu->watts_most)) {
        review->unread++;
        return;
    }
    review->at_power += gpu->watts_most >= power.limit;
    if (gpu->watts_most < power.limit)
        blame_gpu(review, gpu,
                  pool_printf(
                      review->result->pool,
                      "drew at most %s W under full load, %.0f%% of the %s of %s, and below its floor of %s",
                      number_rounded(gpu->watts_most, 3).text, 100 * gpu->watts_most / power.expected,
                      number_rounded(power.expected, 4).text, power.basis,
                      number_rounded(power.limit, 3).text),
                  "look at its power limit, its clocks and its power cables");
}

static void review_attempt(LoadReview *review, const Attempt *attempt)
{
    bool sustained = review->result->bench_case->workload->sustained;
    const GPtrArray *gpus = attempt->telemetry ? attempt->telemetry->gpus : NULL;
    review->unread += sustained && !array_length(gpus);
    bool seen = false;
    EACH(const GpuTelemetry, gpu, gpus) {
        for (size_t i = 0; i < G_N_ELEMENTS(slowdowns); i++)
            if (gpu->throttle_reasons.seen[slowdowns[i].reason] && (sustained || slowdowns[i].any_load))
                blame_gpu(review, gpu,
                          pool_printf(review->result->pool, "was slowed down %s", slowdowns[i].cause),
                          slowdowns[i].hint);
        /* A copy may see GPUs that it does not use. */
        if (sustained && (!attempt->gpu_uuid || !gpu->uuid || text_is(attempt->gpu_uuid, gpu->uuid))) {
            check_power(review, gpu, attempt->breakdown);
            seen = true;
        }
    }
    if (sustained && !seen)
        check_power(review, NULL, attempt->breakdown);
}

void judge_gpu_load(CaseResult *result, const Record *record)
{
    const Case *bench_case = result->bench_case;
    /* Each node's GPUs have been judged in its own cases, and a team's failure would be blamed on the
     * network. */
    if (!needs_gpu(&bench_case->needs) || bench_case->team->len > 1)
        return;
    g_autoptr(GHashTable) blamed = g_hash_table_new(NULL, NULL);
    LoadReview review = { result, record->suite, blamed };
    EACH(const Step, step, bench_case->steps)
        EACH(const Attempt, attempt, step_counts(step) ? step->attempts : NULL)
            if (!attempt->beside)
                review_attempt(&review, attempt);
    if (!bench_case->workload->sustained || result->gpu_faults)
        return;
    if (review.unread && record->suite->telemetry.enabled)
        case_claim(
            result,
            (Claim){ ABOUT_HEALTH, CLAIM_UNPROVEN, "the power of its GPUs could not be read",
                     "make it readable where the workload runs, or take `sustained` out of the suite" });
    else if (review.at_power)
        case_claim(result, (Claim){ ABOUT_HEALTH, CLAIM_HELD,
                                    "each GPU reached its power under load, with no slowdown" });
    else
        case_claim(result, (Claim){ ABOUT_HEALTH, CLAIM_NOT_COVERED, "whether the GPUs reach their power" });
}
