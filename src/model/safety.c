#include "model/safety.h"

#include "base/quantity.h"
#include "base/text.h"

static bool memory_is_sound(const Telemetry *telemetry, Error **err)
{
    EACH(const GpuTelemetry, gpu, telemetry->gpus)
        if (gpu->ecc_uncorrected > 0) {
            error_set(err, "GPU %g had uncorrected ECC errors while it ran (%g new)%s%s", gpu->index,
                      gpu->ecc_uncorrected, gpu->uuid ? "; it is " : "", gpu->uuid ?: "");
            return error_hint(err, "its memory is faulty: reset the GPU, and replace it if this recurs");
        }
    return true;
}

static bool may_have_used_gpu(const Workload *workload, const Telemetry *telemetry, Error **err)
{
    /* A server beside the workload could hold the memory for it, and run kernels too short to be seen. */
    if (array_length(telemetry->gpus) == 0 || workload->beside)
        return true;
    EACH(const GpuTelemetry, gpu, telemetry->gpus)
        if (gpu->use != GPU_USE_UNUSED)
            return true;
    error_set(err, "its GPU%s stayed idle for all of its %s, with no memory taken: it fell back to the CPU",
              plural(telemetry->gpus->len), duration_rounded(telemetry->seconds).text);
    return error_hint(
        err, "look in its log for a missing CUDA library or device; if it needs no GPU, ask for none");
}

/* Idleness, power and heat may each keep a GPU's clock below the locked value, but nothing lets it rise
 * above. */
static bool kept_to_lock(const GpuTelemetry *gpu, double mhz)
{
    bool unhindered = gpu->utilisation > 0.5 && gpu->throttle_reasons.known;
    for (Throttle reason = 0; reason < THROTTLE_COUNT; reason++)
        unhindered &= !gpu->throttle_reasons.seen[reason];
    return !(gpu->mhz_most > mhz + CLOCK_STEP_MHZ || (unhindered && gpu->mhz_most < mhz - CLOCK_STEP_MHZ));
}

static bool clocks_stayed_locked(const TunedNode *node, const Telemetry *telemetry, Error **err)
{
    EACH(const TuneSetting, setting, node->settings) {
        if (!text_is(setting->name, SETTING_GPU_CLOCK) || !text_is(setting->how, CLOCK_LOCKED))
            continue;
        EACH(const GpuTelemetry, gpu, telemetry->gpus)
            if (text_is(gpu->uuid, setting->uuid) && !kept_to_lock(gpu, setting->value.number)) {
                error_set(err, "tune: %s: GPU %d ran at %g MHz, though its clock was locked at %g",
                          node->name, setting->gpu, gpu->mhz_most, setting->value.number);
                return error_hint(
                    err, "stop whatever else manages its clocks, or choose a clock that it can reach");
            }
    }
    return true;
}

/* Whether the rules apply to ATTEMPT. They also apply to a command that exited with 0 and whose output was
 * then rejected, since they name the likelier cause. In journals of earlier releases, the runner had already
 * applied them. Such an attempt has a tool's rows and no wall time, and its reason is left as it is. */
static bool rules_apply_to(const Attempt *attempt)
{
    if (attempt->outcome != OUTCOME_FAILED)
        return attempt->outcome == OUTCOME_OK;
    return attempt->exit_code == 0 &&
           (attempt->samples->len == 0 || attempt_sample(attempt, usage_metrics[USAGE_WALL_TIME].name));
}

Outcome safety_ruling(const Record *record, const Case *bench_case, const Attempt *attempt, Error **err)
{
    const Telemetry *telemetry = attempt->telemetry;
    if (!telemetry || !telemetry->gpus || !rules_apply_to(attempt))
        return OUTCOME_OK;
    if (!attempt->beside &&
        !(memory_is_sound(telemetry, err) && may_have_used_gpu(bench_case->workload, telemetry, err)))
        return OUTCOME_FAILED;
    const TunedNode *node =
        tuned_nodes_find(record->tuned, bench_case->team->len > 1 ? attempt->node : bench_case->node.name);
    return !node || clocks_stayed_locked(node, telemetry, err) ? OUTCOME_OK : OUTCOME_INTERRUPTED;
}

bool safety_apply(const Record *record, const Case *bench_case, Attempt *attempt)
{
    g_autoptr(Error) err = NULL;
    Outcome ruling = safety_ruling(record, bench_case, attempt, &err);
    if (ruling == OUTCOME_OK)
        return false;
    bool was_ok = attempt->outcome == OUTCOME_OK;

    /* As after any other failure, the rows of a tool's log stay, and so does its reader's complaint. */
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Sample));
    if (ruling == OUTCOME_FAILED && bench_case->workload->reads_tool_log)
        for (guint i = 0; i < attempt->samples->len; i++)
            if (!usage_metric(g_array_index(attempt->samples, Sample, i).name))
                g_array_append_val(rows, g_array_index(attempt->samples, Sample, i));
    if (rows->len && attempt->reason)
        attempt_fail(attempt, ruling, "%s; %s", err->message, attempt->reason);
    else
        attempt_fail(attempt, ruling, "%s", err->message);
    attempt_hint(attempt, "%s", err->hint);
    g_array_append_vals(attempt->samples, rows->data, rows->len);
    return was_ok;
}
