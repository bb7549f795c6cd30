#include "engine/shim/shim.h"

#include "base/os/process.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/shim/sensing.h"
#include "shim/protocol.h"
#include "telemetry/interpret.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/random.h>

enum { BARRIER_MARGIN_S = 15 }; /* so that the runner, which knows who is late, gives up first */

static void add_role(GPtrArray *words, const Role *role)
{
    static const char *const names[] = { [LAUNCHER_TORCHRUN] = LAUNCH_AS_TORCHRUN,
                                         [LAUNCHER_MPI] = LAUNCH_AS_MPI,
                                         [LAUNCHER_CLIENT] = LAUNCH_AS_CLIENT };
    if (role->launcher)
        words_addf(words, "--launcher=%s", role->own_mpirun ? LAUNCH_AS_OWN_MPIRUN : names[role->launcher]);
    if (!role->ranks)
        return;
    words_addf(words, "--node=%d", role->node);
    words_addf(words, "--nodes=%d", role->nodes);
    words_addf(words, "--ranks=%d", role->ranks);
}

void shim_locate(Job *job, const char *host, long port)
{
    g_free(job->address);
    job->address = g_strdup_printf("%s:%ld", host, port);
}

bool shim_needs_secret(const Member *member)
{
    return member->role.launcher == LAUNCHER_MPI && member->role.nodes > 1;
}

char *shim_make_secret(Error **err)
{
    guint64 random[2];
    if (getrandom(random, sizeof random, 0) == sizeof random)
        return g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", random[0], random[1]);
    error_errno(err, "cannot get random bytes");
    return NULL;
}

void shim_add_limits(GPtrArray *words, const Resources *resources)
{
    if (resources->cpus)
        words_addf(words, "--cpus=%s", number_exact(resources->cpus).text);
    if (resources->memory)
        words_addf(words, "--memory=%s", number_exact(resources->memory).text);
    if (resources->cpuset)
        words_addf(words, "--cpuset=%s", resources->cpuset);
    if (resources->rdma)
        words_add(words, resources->rdma == RDMA_REQUIRED ? "--rdma=required" : "--rdma", NULL);
}

void shim_add_options(GPtrArray *words, const Session *session, const Member *member)
{
    double patience = session->suite->engine.start_timeout + (member->alone ? 0 : BARRIER_MARGIN_S);
    words_addf(words, "--patience=%s", number_exact(patience).text);
    if (isfinite(member->timeout))
        words_addf(words, "--timeout=%s", number_exact(member->timeout).text);
    shim_add_limits(words, &member->resources);
    if (member->prepare)
        words_addf(words, "--prepare=%s", member->prepare);
    if (member->support)
        words_add(words, "--repeat", NULL);
    add_role(words, &member->role);
    if (member->gpu_vendor || case_fell_to_cpu(member->bench_case))
        words_addf(words, "--gpu-vendor=%s", member->gpu_vendor ? member->gpu_vendor->name : "any");
    if (member_picks_slice(member))
        words_addf(words, "--gpu-slice=%d", member->bench_case->gpu);
    sensing_add_options(words, session, member);
}

static void conclude_exit(Job *job, const json_t *report)
{
    Attempt *attempt = job->attempt;
    double memory = job->member->resources.memory;
    g_autofree char *end = process_describe_end(attempt->exit_code, attempt->signal);
    /* Without a memory limit the cgroup may be shared, so its count of OOM kills is believed only if the
     * command was killed. */
    bool killed = attempt->signal == SIGKILL || attempt->exit_code == 128 + SIGKILL;
    if (json_figure_at(report, "oom_kills") > 0 && (memory || killed)) {
        attempt_fail(attempt, OUTCOME_OOM, "killed for running out of memory%s%s (%s)",
                     memory ? ", with a limit of " : "", memory ? bytes_rounded(memory).text : "", end);
        attempt_hint(attempt, memory ? "raise resources.memory, or make the workload smaller"
                                     : "make the workload smaller, or free some memory");
    } else if (attempt->exit_code != 0) {
        const char *detail = json_text_at(report, "detail");
        if (detail && *detail)
            attempt_fail(attempt, OUTCOME_FAILED, "%s", detail);
        else
            attempt_fail(attempt, OUTCOME_FAILED, "ended with %s", end);
        if (attempt->exit_code == 127 && !job->member->workload->workdir)
            attempt_hint(attempt,
                         "127 usually means that a command was not found. Each attempt runs in a new, empty "
                         "directory: reach files beside the suite as {{suite_dir}}/NAME, or set workdir");
    } else {
        static const char *const keys[USAGE_COUNT] = { "wall", "cpu", "max_rss" };
        for (int i = 0; i < USAGE_COUNT; i++)
            if (json_is_number(json_at(report, keys[i])))
                attempt_add_sample(attempt, usage_metrics[i].name, json_figure_at(report, keys[i]), NULL);
    }
}

/* Detects an out-of-memory kill in a supporting workload, whose own exit may not show it. Its client may fail
 * and get it stopped first, and a server that loses a worker may carry on. */
static bool server_lost_a_process(const Job *job, const json_t *report)
{
    return job->member->support && job->member->resources.memory && json_figure_at(report, "oom_kills") > 0;
}

/* Swapping invalidates a success or a timeout. Any other failure is reported as it is. */
static bool escaped_to_swap(const Attempt *attempt, const json_t *report)
{
    const char *end = json_text_at(report, "end");
    return json_is_true(json_at(report, "swapped")) && !(json_figure_at(report, "oom_kills") > 0) &&
           (text_is(end, END_TIMEOUT) || (text_is(end, END_EXITED) && attempt->exit_code == 0));
}

void shim_conclude(Job *job, const json_t *report)
{
    Attempt *attempt = job->attempt;
    const char *end = json_text_at(report, "end"), *detail = json_text_at(report, "detail");
    attempt->outcome = OUTCOME_OK;
    attempt->exit_code =
        json_is_integer(json_at(report, "exit_code")) ? (int)json_figure_at(report, "exit_code") : -1;
    attempt->signal = (int)json_integer_value(json_at(report, "signal"));
    attempt->started = json_number_value(json_at(report, "started"));
    attempt->ended = attempt->started + json_number_value(json_at(report, "wall"));
    attempt->paused = json_figure_at(report, "paused");
    attempt->kernel = g_intern_string(json_text_at(report, "kernel"));
    attempt->driver = g_intern_string(json_text_at(report, "driver"));
    json_as_count.read(&attempt->blamed_rank, json_at(report, "rank"));
    grant_free(attempt->grant);
    json_as_grant.read(&attempt->grant, json_at(report, "granted"));
    telemetry_free(attempt->telemetry);
    attempt->telemetry = telemetry_interpret(report);

    if (json_is_true(json_at(report, "survivors"))) {
        attempt_fail(attempt, OUTCOME_LOST, "some of its processes could not be killed");
        attempt_hint(
            attempt,
            "they may be stuck in a driver or on a dead mount: look for state D in ps, and at dmesg");
    } else if (escaped_to_swap(attempt, report)) {
        attempt_fail(attempt, OUTCOME_UNSTARTED,
                     "it reached its memory limit of %s and went on in swap, so the limit did not hold",
                     bytes_rounded(job->member->resources.memory).text);
        attempt_hint(attempt, "raise resources.memory, or turn off swap where it runs");
    } else if (text_is(end, END_EXITED) || server_lost_a_process(job, report)) {
        conclude_exit(job, report);
    } else if (text_is(end, END_TIMEOUT)) {
        attempt_fail(attempt, OUTCOME_TIMEOUT, "timed out after %s, and was ended",
                     duration_rounded(job->member->timeout).text);
        attempt_hint(attempt, "raise 'timeout' if it needs longer");
    } else if (text_is(end, END_STOPPED)) {
        attempt->outcome = OUTCOME_STOPPED;
    } else if (text_is(json_text_at(report, "unmet"), UNMET_RDMA)) {
        attempt_fail(attempt, OUTCOME_UNSTARTED, "%s", detail ?: "it has no RDMA device");
        attempt_hint(attempt, "on a node with RDMA ports, run 'modprobe ib_uverbs' and see that the user may "
                              "write to " RDMA_DEVICE_DIR "/uverbs*; to run without them, write rdma: auto");
    } else if (text_is(json_text_at(report, "unmet"), UNMET_PREPARE)) {
        attempt_fail(attempt, OUTCOME_UNSTARTED, "%s", detail ?: "its `prepare` failed");
        attempt_hint(attempt,
                     "read %s/" PREPARE_LOG "; it has as long as `timeout` and engine.start_timeout allow",
                     job->member->results);
    } else if (text_is(end, END_UNSTARTED)) {
        json_int_t error = json_integer_value(json_at(report, "errno"));
        attempt_fail(attempt, OUTCOME_UNSTARTED, "%s", detail ? detail : "it could not be started");
        attempt_hint(attempt,
                     error == ENOENT
                         ? "check the name, and that it and its interpreter are installed where it runs"
                     : error ? "check its permissions, and that it is built for this machine"
                             : "check that those CPUs exist, and that the engine may use cgroups here");
    } else if (text_is(end, END_SIGNALLED)) {
        attempt_fail(attempt, OUTCOME_LOST, "something else ended it, with a signal to its shim");
    } else {
        attempt_fail(attempt, OUTCOME_UNSTARTED, "its shim lost touch with seatrial");
        attempt_hint(attempt, "seatrial may have been suspended; 'seatrial resume' tries it again");
    }
}
