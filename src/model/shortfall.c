#include "model/shortfall.h"

#include "base/os/cpus.h"
#include "base/quantity.h"
#include "base/text.h"
#include "gpu/devices.h"

#include <math.h>

#define SAME_GPUS_HINT "resume with the same GPUs visible as when the run began, in the same order"
#define CPU_SLACK 0.01
#define LEAST_MEMORY_SHARE 0.9 /* a scheduler's idea of a node's memory is a round figure */

static bool is_sliced(const Case *bench_case)
{
    return bench_case->needs.planned && bench_case->needs.planned->sliced;
}

/* Whether each of its attempts is meant to have a GPU to itself, beside those of the other copies. */
static bool has_copy_for_each_gpu(const Case *bench_case)
{
    return bench_case->needs.each_gpu == EACH_GPU_TOGETHER && !workload_has_ranks(bench_case->workload);
}

/* The UUID in the workload's summary is preferred, because the sampler and the device files cannot tell the
 * slices of a card apart. */
const char *attempt_gpu(const Case *bench_case, const Attempt *attempt)
{
    if (attempt->beside || !needs_gpu(&bench_case->needs) || workload_has_ranks(bench_case->workload))
        return NULL;
    if (attempt->gpu_uuid)
        return attempt->gpu_uuid;
    const Grant *grant = attempt->grant;
    const char *const *uuids = grant ? grant->gpu_uuids : NULL;
    if (is_sliced(bench_case))
        return uuids && gpu_id_is_slice(*uuids) ? *uuids : NULL;
    const GPtrArray *watched = attempt->telemetry ? attempt->telemetry->gpus : NULL;
    if (array_length(watched) == 1 && ((GpuTelemetry *)watched->pdata[0])->uuid)
        return ((GpuTelemetry *)watched->pdata[0])->uuid;
    /* A copy that sees more GPUs than its own, as a privileged pod does, is still told to use the first. */
    int index = bench_case->gpu >= 0 ? bench_case->gpu : 0;
    bool known = uuids && (bench_case->gpu >= 0 || grant->gpus == 1 || has_copy_for_each_gpu(bench_case));
    return known && index < grant->gpus ? uuids[index] : NULL;
}

static const Node *node_of(const Case *bench_case, const Attempt *attempt)
{
    guint position = workload_has_ranks(bench_case->workload) ? bench_case->team->len : 0;
    while (position-- > 1)
        if (text_is(((Node *)bench_case->team->pdata[position])->name, attempt->node))
            return bench_case->team->pdata[position];
    return &bench_case->node;
}

/* A limit that the suite sets, by resources or among a pod's own, or NaN. */
static double limit_on(const Needs *needs, double limit, const char *resource)
{
    const char *text = json_string_value(json_object_get(needs->pod->limits, resource));
    return (text && quantity_parse(text, &limit, NULL)) || limit > 0 ? limit : NAN;
}

static double cpus_asked_for(const Needs *needs)
{
    CpuSet set;
    bool pinned = needs->resources.cpuset && cpuset_parse(needs->resources.cpuset, &set, NULL);
    return fmin(limit_on(needs, needs->resources.cpus, "cpu"), pinned ? (double)cpuset_count(&set) : NAN);
}

static bool has_cpus_and_memory(const Needs *needs, const Node *node, const Grant *grant, Error **err)
{
    double cpus = cpus_asked_for(needs), memory = limit_on(needs, needs->resources.memory, "memory");
    bool few_cpus = grant->cpus < fmin(cpus, node->usable_cpus) - CPU_SLACK;
    if (!few_cpus && !(grant->memory < LEAST_MEMORY_SHARE * fmin(memory, node->usable_memory)))
        return true;
    bool asked =
        few_cpus ? cpus <= fmin(cpus, node->usable_cpus) : memory <= fmin(memory, node->usable_memory);
    const char *whose = asked ? "that it asked for" : "that its node offers";
    if (few_cpus)
        error_set(err, "it got %s of the %s CPUs %s", number_exact(grant->cpus).text,
                  number_exact(fmin(cpus, node->usable_cpus)).text, whose);
    else
        error_set(err, "it got %s of the %s of memory %s", bytes_rounded(grant->memory).text,
                  bytes_rounded(fmin(memory, node->usable_memory)).text, whose);
    const char *cause = node->exclusive
                            ? "an option in engine.args, or a default of the site, that confines a job"
                            : "a limit that the suite does not set, such as a LimitRange's default";
    return error_hint(err, "look for %s; to measure a part of the node on purpose, set resources.%s", cause,
                      few_cpus ? "cpus" : "memory");
}

/* How many GPUs each attempt should get. A resource claim in the suite may be for any kind of device, so it
 * counts only if the suite also asks for GPUs. */
static long gpus_expected(const Case *bench_case)
{
    const Needs *needs = &bench_case->needs;
    if (has_copy_for_each_gpu(bench_case) || is_sliced(bench_case))
        return 1;
    return needs->each_gpu || needs->resources.gpus || needs->names_gpu ? needs->gpus : 0;
}

static Shortfall gpu_shortfall(const Case *bench_case, const Attempt *attempt, bool fleet, Error **err)
{
    const Grant *grant = attempt->grant;
    if (case_fell_to_cpu(bench_case) && grant->gpus_present > 0) {
        error_set(err, "it ran on the CPU, though its node has %d GPU%s that the engine does not show",
                  grant->gpus_present, plural(grant->gpus_present));
        error_hint(err,
                   "have the scheduler offer them; to test the CPUs, use `seatrial run --sweep " PARAM_DEVICE
                   "=cpu`");
        return SHORTFALL_DISQUALIFIES;
    }
    long expected = gpus_expected(bench_case);
    if (grant->gpus < 0 || expected == 0)
        return SHORTFALL_NONE;
    const GpuVendor *vendor = needs_vendor(&bench_case->needs, &bench_case->node);
    /* Where there are no device files to go by, the driver may still have answered the workload or the
     * sampler. */
    bool unseen = grant->gpus_present == 0,
         answered = attempt->gpu_uuid || (attempt->telemetry && array_length(attempt->telemetry->gpus));
    if (grant->gpus >= expected && unseen && !answered) {
        error_set(err, "nothing but %s shows that its machine has a GPU", vendor->visibility);
        error_hint(err, "run `seatrial check` there");
        return fleet ? SHORTFALL_DISQUALIFIES : SHORTFALL_UNSURE;
    }
    if (grant->gpus >= expected || (grant->gpus == 0 && unseen && answered))
        return SHORTFALL_NONE;
    error_set(err, "it got %d of the %ld GPU%s that it asked for", grant->gpus, expected,
              plural((double)expected));
    error_hint(err,
               "look for what hides them, such as %s in its env or a card that is shared by time; if they "
               "are not %s's, set resources.gpu_vendor",
               vendor->visibility, vendor->title);
    return unseen && grant->gpus == 0 ? SHORTFALL_NOTED : SHORTFALL_DISQUALIFIES;
}

/* The first attempt of BENCH_CASE that gave samples, or NULL. */
static const Attempt *first_counted(const Case *bench_case)
{
    EACH(const Step, step, bench_case->steps)
        if (step_counts(step))
            return step->attempts->pdata[0];
    return NULL;
}

/* Checks that the case still has the GPUs that it began with, since a run may be resumed where other GPUs are
 * visible, or the same ones in another order. It relies on the plan giving consecutive indices to the cases
 * of a node's GPUs. */
static bool has_planned_gpus(const Record *record, const Case *bench_case, const Attempt *attempt,
                             Error **err)
{
    const Attempt *first = first_counted(bench_case);
    if (bench_case->needs.resources.gpus < 0 && bench_case->team->len == 1 && first && first->grant &&
        first->grant->gpus > 0 && attempt->grant->gpus > 0 && first->grant->gpus != attempt->grant->gpus) {
        error_set(err, "it got %d GPU%s, and its first run had %d", attempt->grant->gpus,
                  plural(attempt->grant->gpus), first->grant->gpus);
        return error_hint(err, SAME_GPUS_HINT);
    }
    const char *uuid = bench_case->gpu >= 0 ? attempt_gpu(bench_case, attempt) : NULL;
    for (int gpu = 0; uuid && gpu < node_gpu_count(&bench_case->node); gpu++) {
        guint index = (guint)(bench_case->index - bench_case->gpu + gpu);
        const Case *other = index < record->cases->len ? record->cases->pdata[index] : NULL;
        const Attempt *earlier = other && other->gpu == gpu ? first_counted(other) : NULL;
        const char *taken = earlier ? attempt_gpu(other, earlier) : NULL;
        if (!taken || text_is(taken, uuid) == (other == bench_case))
            continue;
        error_set(err, "it ran on %s, but GPU %d was %s before", uuid, gpu, taken);
        return error_hint(err, SAME_GPUS_HINT);
    }
    return true;
}

static bool has_gpu_to_itself(const Step *step, const Attempt *attempt, Error **err)
{
    const char *uuid =
        has_copy_for_each_gpu(step->bench_case) ? attempt_gpu(step->bench_case, attempt) : NULL;
    if (!uuid)
        return true;
    EACH(const Attempt, other, step->attempts) {
        if (other == attempt)
            break;
        if (!text_is(attempt_gpu(step->bench_case, other), uuid))
            continue;
        error_set(err, "it shared %s with copy %d, so another GPU was not tested", uuid, other->copy);
        return error_hint(err, "stop the node from sharing its cards by time, or the workload from seeing "
                               "more GPUs than its own, as it does in a privileged pod");
    }
    return true;
}

/* Too few CPUs or too little memory may explain a timeout or an out-of-memory kill. They do not excuse a
 * wrong answer or an error. */
Shortfall shortfall_of(const Record *record, const Step *step, const Attempt *attempt, Error **err)
{
    const Case *bench_case = step->bench_case;
    if (attempt->beside || !attempt->grant || attempt->outcome > OUTCOME_OOM || attempt->wrong_answer)
        return SHORTFALL_NONE;
    if (!has_gpu_to_itself(step, attempt, err) || !has_planned_gpus(record, bench_case, attempt, err))
        return SHORTFALL_DISQUALIFIES;
    const Node *node = node_of(bench_case, attempt);
    bool fleet = record->suite->fleet.enabled;
    Shortfall found = gpu_shortfall(bench_case, attempt, fleet, err);
    if (found <= SHORTFALL_UNSURE && attempt->outcome != OUTCOME_FAILED &&
        !has_cpus_and_memory(&bench_case->needs, node, attempt->grant, err))
        found = SHORTFALL_NOTED;
    return found == SHORTFALL_NOTED && (fleet || node->exclusive) ? SHORTFALL_DISQUALIFIES : found;
}
