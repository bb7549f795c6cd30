#include "judge/flags.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

#define LEAST_SECONDS 1.0 /* for the CPU's flags: below it, the kernel's ticks are too coarse */
#define MOST_STEAL 0.05
#define MOST_THROTTLED 0.02
#define MOST_MEMORY_PRESSURE 0.05
#define MOST_OTHER_CPUS 0.3
#define MOST_OTHER_SHARE 0.05 /* of the machine, where that is more */
#define GPU_BUSY 0.05

static const json_t *note_of(const Attempt *attempt)
{
    return json_object_get(attempt->notes, NOTE_TELEMETRY);
}

static size_t count_gpus(const json_t *note, const char *use)
{
    size_t i, count = 0;
    json_t *gpu;
    json_array_foreach(json_at(note, "gpus"), i, gpu)
        count += text_is(json_text_at(gpu, "use"), use);
    return count;
}

bool telemetry_allows(const Workload *workload, const json_t *note, Error **err)
{
    size_t i, count = json_array_size(json_at(note, "gpus"));
    json_t *gpu;
    json_array_foreach(json_at(note, "gpus"), i, gpu)
        if (json_figure_at(gpu, "ecc_uncorrected") > 0) {
            error_set(err, "GPU %g had uncorrected ECC errors while it ran (%g new)",
                      json_figure_at(gpu, "index"), json_figure_at(gpu, "ecc_uncorrected"));
            return error_hint(err, "its memory is faulty: reset the GPU, and replace it if this recurs");
        }
    /* A server beside it could hold the memory, and run kernels that are too short to see. */
    if (count == 0 || count_gpus(note, "unused") < count || workload->beside)
        return true;
    error_set(err, "its GPU%s stayed idle for all of its %s, with no memory taken: it fell back to the CPU",
              plural(count), duration_rounded(json_figure_at(note, "seconds")).text);
    return error_hint(
        err, "look in its log for a missing CUDA library or device; if it needs no GPU, ask for none");
}

typedef struct {
    json_t *flags;
    const Step *step;
    const Attempt *attempt;
} Flagger;

G_GNUC_PRINTF(3, 4) static void flag(const Flagger *flagger, const char *kind, const char *format, ...)
{
    g_autofree char *message = FORMAT_ARGUMENTS(format);
    json_array_append_new(flagger->flags,
                          json_pack("{ss sI si so}", "kind", kind, "step", (json_int_t)flagger->step->id,
                                    "copy", flagger->attempt->copy, "message", json_text(message)));
}

static bool has_quota(const Case *bench_case)
{
    return bench_case->workload->resources.cpus || json_at(bench_case->params, "cpus");
}

/* What the machine did, less all that the step's own members could have done in that time. */
static double other_cpus(const Step *step, const json_t *note)
{
    double seconds = json_figure_at(note, "seconds"), other = json_figure_at(note, "machine_cpus");
    EACH(const Attempt, attempt, step->attempts)
        other -=
            json_figure_at(note_of(attempt), "cpus") * json_figure_at(note_of(attempt), "seconds") / seconds;
    return other;
}

static void flag_cpu(const Flagger *flagger, const json_t *note)
{
    const Case *bench_case = flagger->step->bench_case;
    double seconds = json_figure_at(note, "seconds"), steal = json_figure_at(note, "steal");
    double throttled = json_figure_at(note, "throttled"), stalled = json_figure_at(note, "pressure_memory");
    if (!(seconds >= LEAST_SECONDS))
        return;
    /* On a machine that is all but idle, a tick or two would be a large share. */
    if (steal > MOST_STEAL && json_figure_at(note, "machine_cpus") > MOST_OTHER_CPUS)
        flag(flagger, "steal", "the hypervisor took %.0f%% of the CPU time", 100 * steal);
    if (throttled > MOST_THROTTLED * seconds && !has_quota(bench_case))
        flag(flagger, "throttled", "a CPU quota that the suite did not ask for held it back for %s",
             duration_rounded(throttled).text);
    if (stalled > MOST_MEMORY_PRESSURE)
        flag(flagger, "memory_pressure", "tasks waited for memory %.0f%% of the time", 100 * stalled);
    double other = flagger->attempt->copy == 0 ? other_cpus(flagger->step, note) : NAN;
    if (other > fmax(MOST_OTHER_CPUS, MOST_OTHER_SHARE * json_figure_at(note, "machine_cpus_total")))
        flag(flagger, "other_load", "other processes kept %s CPUs busy", number_rounded(other, 2).text);
}

static void flag_gpus(const Flagger *flagger, const json_t *note)
{
    size_t i, k;
    json_t *gpu, *reason;
    if (json_text_at(note, "gpu_error"))
        flag(flagger, "gpu_unwatched", "nothing shows that it used its GPU: %s",
             json_text_at(note, "gpu_error"));
    json_array_foreach(json_at(note, "gpus"), i, gpu) {
        double index = json_figure_at(gpu, "index"), before = json_figure_at(gpu, "utilisation_before");
        const char *use = json_text_at(gpu, "use");
        if (text_is(use, "idle") || text_is(use, "unused"))
            flag(flagger, "gpu_idle", "GPU %g was idle in every sample", index);
        if (before > GPU_BUSY && !flagger->step->bench_case->workload->beside &&
            !flagger->step->bench_case->neighbours)
            flag(flagger, "gpu_busy", "GPU %g was still %.0f%% busy with other work when it began", index,
                 100 * before);
        json_array_foreach(json_at(gpu, "throttle_reasons"), k, reason)
            if (json_is_string(reason) &&
                !text_is(json_string_value(reason), "power_cap")) /* normal under load */
                flag(flagger, "gpu_slowdown", "GPU %g was slowed down (%s)", index,
                     json_string_value(reason));
        if (json_figure_at(gpu, "ecc_corrected") > 0)
            flag(flagger, "ecc", "GPU %g had corrected ECC errors (%g new)", index,
                 json_figure_at(gpu, "ecc_corrected"));
    }
}

/* One warning for each kind, in the words of its first flag. */
static void warn(Result *result, const CaseResult *each)
{
    json_auto_t *kinds = json_object();
    json_t *item, *seen;
    const char *kind;
    size_t i;
    json_array_foreach(each->flags, i, item) {
        kind = json_text_at(item, "kind");
        if (!json_at(kinds, kind))
            json_object_set_new(kinds, kind, json_array());
        seen = json_at(kinds, kind);
        if (!json_equal(json_at(json_array_get(seen, json_array_size(seen) - 1), "step"),
                        json_at(item, "step")))
            json_array_append(seen, item);
    }
    json_object_foreach(kinds, kind, seen)
        result_warn(result, "%s: in %zu of %ld run%s, %s", each->bench_case->label, json_array_size(seen),
                    each->bench_case->runs, plural(each->bench_case->runs),
                    json_text_at(json_array_get(seen, 0), "message"));
}

void judge_flags(Result *result)
{
    EACH(CaseResult, each, result->cases) {
        each->flags = json_keep(result->pool, json_array());
        EACH(const Step, step, each->bench_case->steps)
            EACH(const Attempt, attempt, step->attempts) {
                if (step->outcome != OUTCOME_OK || step->warmup || attempt->beside || !note_of(attempt))
                    continue;
                flag_cpu(&(Flagger){ each->flags, step, attempt }, note_of(attempt));
                flag_gpus(&(Flagger){ each->flags, step, attempt }, note_of(attempt));
            }
        warn(result, each);
    }
    const char *unrestored = json_text_at(result->record->engine, "tune.unrestored");
    if (unrestored)
        g_ptr_array_add(result->warnings, (void *)unrestored);
}
