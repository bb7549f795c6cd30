#include "engine/kubernetes/job.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "engine/kubernetes/conclusion.h"
#include "engine/kubernetes/diagnosis.h"
#include "engine/kubernetes/manifest.h"
#include "engine/kubernetes/object.h"
#include "engine/shim/shim.h"
#include "kube/call.h"

#include <fcntl.h>
#include <math.h>

enum {
    STATUS_LAG_S = 10, /* for a pod's status to catch up with its log */
    STOP_S = 15,
    SILENCE_S = 60, /* past the timeout, which the shim enforces */
    NODES_EVERY_S = 5,
    HELPER_LOG_S = 5,
};

typedef struct {
    Job *job;
    Tracker *tracker;
    const Observation *seen;
    Pool *pool;
    const char *member, *token; /* the Job's, which may be an earlier step's */
    ArchivePlaces places;
    Transfer *transfer; /* once the workload's container has started */
    KubeCall *creation, *node_query, *helper_log;
    Error *refusal; /* of the Job itself */

    Fit fit;
    bool node_down;
    Trouble trouble;
    /* When each happened, or 0. */
    double begun, started, troubled, reported, stopped, nodes_asked;
    bool adopted, told_ready, told_waiting, signalled, detached, ended;
} PodJob;

static Kube *kube_of(const PodJob *task)
{
    return tracker_kube(task->tracker);
}

static void review(void *data);

static void on_nodes(KubeStatus status, json_t *reply, G_GNUC_UNUSED const Error *error, void *data)
{
    PodJob *task = data;
    const json_t *nodes = json_at(reply, "items"), *pod = task->seen->pod;
    task->node_query = NULL;
    if (status != KUBE_OK || !nodes)
        return;
    if (json_at(pod, "spec.nodeName")) {
        const json_t *node = json_array_get(nodes, 0);
        task->node_down = !node || (text_is(name_of(node), text_at(pod, "spec.nodeName")) &&
                                    condition_is(node, "Ready", "Unknown"));
        return;
    }
    g_free(task->fit.text);
    task->fit = fit_explain(json_at(pod, "spec"), nodes);
    task->fit.hopeless &= !*text_at(reply, "metadata.continue");
}

/* Only for a pod that is stuck: a watch of all nodes would be most of a run's traffic. */
static void ask_about_nodes(PodJob *task, double now)
{
    const json_t *pod = task->seen->pod;
    const char *placed = json_text_at(pod, "spec.nodeName"), *name = placed ?: task->job->member->node.name;
    bool stuck = placed ? !task->transfer && now > task->begun + NODES_EVERY_S : pod_is_unschedulable(pod);
    if (!stuck || task->node_query || (task->nodes_asked && now < task->nodes_asked + NODES_EVERY_S))
        return;
    g_autofree char *field = name ? g_strconcat("metadata.name=", name, NULL) : NULL;
    g_autofree char *path = kube_query(CORE_API "/nodes?limit=500", "fieldSelector", field);
    task->nodes_asked = now;
    task->node_query = kube_call(kube_of(task), &(KubeRequest){ .path = path }, on_nodes, task);
}

static void update_trouble(PodJob *task, double now)
{
    const Observation *seen = task->seen;
    Trouble trouble = diagnose(&(PodEvidence){
        .job = seen->job,
        .pod = seen->pod,
        .event = seen->pod ? seen->pod_event : seen->job_event,
        .job_deleted = seen->job_deleted,
        .pod_deleted = seen->pod_deleted,
        .node_down = task->node_down,
        .fit = task->fit.text ? &task->fit : NULL,
        .others_of_ours = seen->crowded,
        .queue_timeout = task->job->session->suite->engine.cluster.queue_timeout,
    });
    /* What was last seen says nothing of now while the API server is away. */
    if (!text_is(trouble.kind, task->trouble.kind) || trouble.patience < task->trouble.patience ||
        (trouble.patience > 0 && kube_is_away(kube_of(task))))
        task->troubled = now;
    trouble_clear(&task->trouble);
    task->trouble = trouble;
    if (trouble.kind && trouble.patience > STATUS_LAG_S && now > task->troubled + STATUS_LAG_S &&
        !task->told_waiting) {
        task->told_waiting = true;
        session_say(task->job->session, "%s is waiting: %s", task->job->member->bench_case->label,
                    trouble.error->message);
    }
}

static void on_helper_log(const char *bytes, size_t size, void *data)
{
    const PodJob *task = data;
    auto_fd int fd = open(task->places.output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    file_write_all(fd, bytes, size);
}

static void on_helper_log_end(G_GNUC_UNUSED KubeStatus status, G_GNUC_UNUSED json_t *reply,
                              G_GNUC_UNUSED const Error *error, void *data)
{
    PodJob *task = data;
    task->helper_log = NULL;
    task->job->ended(task->job);
}

/* The attempt is filled in. The task may be gone after this. */
static void finish(PodJob *task)
{
    const json_t *pod = task->seen->pod;
    task->ended = true;
    g_clear_pointer(&task->transfer, transfer_free);
    if (json_at(pod, "spec.nodeName") && !task->job->attempt->node)
        task->job->attempt->node = g_strdup(text_at(pod, "spec.nodeName"));
    if (*text_at(workload_status(pod), "imageID"))
        attempt_note(task->job->attempt, "image_id", json_incref(json_at(workload_status(pod), "imageID")));
    if (!task->trouble.container || task->stopped) {
        task->job->ended(task->job);
        return;
    }
    g_autofree char *heading = g_strdup_printf("[seatrial: the output of '%s']\n", task->trouble.container);
    on_helper_log(heading, strlen(heading), task);
    g_autofree char *path =
        kube_path(kube_of(task), CORE_API, "pods/%s/log?container=%s&tailLines=200&limitBytes=1000000",
                  name_of(pod), task->trouble.container);
    KubeRequest request = { .path = path, .seconds = HELPER_LOG_S };
    task->helper_log = kube_stream(kube_of(task), &request, on_helper_log, on_helper_log_end, task);
}

static void fail(PodJob *task, Outcome outcome, const Error *error)
{
    if (task->transfer)
        transfer_finish_log(task->transfer);
    attempt_fail_with(task->job->attempt, outcome, error);
    finish(task);
}

/* The pod is none the worse for our losing sight of it, so its Job is left for a resumed run to collect. */
static void detach(PodJob *task)
{
    const Error *cause =
        tracker_failure(task->tracker) ?: &(Error){ "the API server does not answer", "wait until it does" };
    g_autoptr(Error) error = NULL;
    error_set(&error, "lost contact with the cluster: %s", cause->message);
    error_hint(&error, "%s; then 'seatrial resume' collects what has run meanwhile", cause->hint);
    task->detached = true;
    trouble_clear(&task->trouble);
    fail(task, OUTCOME_UNSTARTED, error);
}

static bool pod_is_over(const PodJob *task)
{
    return pod_has_ended(task->seen->pod) || task->seen->pod_deleted;
}

static void attempt_stop(Attempt *attempt)
{
    attempt->outcome = OUTCOME_STOPPED;
    g_clear_pointer(&attempt->reason, g_free);
    g_clear_pointer(&attempt->hint, g_free);
}

/* Only the pod's status can tell who sent SIGTERM, or that a sidecar died. */
static void conclude(PodJob *task, double now)
{
    const ArchiveContents *contents = transfer_state(task->transfer)->contents;
    bool signalled = report_was_signalled(contents->report), surprised = signalled && !task->stopped;
    bool sidecars = item_with(json_at(task->seen->pod, "spec.initContainers"), "restartPolicy", "Always");
    bool explained = task->trouble.kind && !text_is(task->trouble.kind, "ended");
    if (!task->reported)
        task->reported = now;
    if (!explained && now < task->reported + STATUS_LAG_S && (surprised || (sidecars && !pod_is_over(task))))
        return;
    conclude_attempt(task->job, task->seen->pod, task->transfer);
    if (explained && !task->stopped && (surprised || task->trouble.container))
        attempt_fail_with(task->job->attempt, task->trouble.outcome, task->trouble.error);
    else if (signalled && task->stopped)
        attempt_stop(task->job->attempt);
    finish(task);
}

static void miss_start(PodJob *task, double allowed)
{
    const Observation *seen = task->seen;
    g_autoptr(Error) error = NULL;
    error_set(&error, "did not start within %s: %s", duration_rounded(allowed).text,
              task->trouble.kind ? task->trouble.error->message
              : !seen->pod      ? "its Job has no pod; a quota, an admission rule or a queue may hold it back"
              : seen->pod_event ? text_at(seen->pod_event, "message")
                                : "the pod is still pending");
    error_hint(&error, "%s",
               task->trouble.kind && task->trouble.error->hint ? task->trouble.error->hint
               : seen->pulling                                 ? "raise engine.pull_timeout"
                               : "see 'kubectl get events', or raise engine.start_timeout");
    fail(task, OUTCOME_UNSTARTED, error);
}

static bool trouble_counts(const PodJob *task, double now)
{
    return task->trouble.kind && now >= task->troubled + task->trouble.patience;
}

static void review_unstarted(PodJob *task, double now)
{
    double allowed = seconds_to_start(task->job->session->suite, task->seen->pulling);
    if (task->stopped && (!task->creation || now > task->stopped + STOP_S))
        fail(task, OUTCOME_STOPPED, &(Error){ "stopped before it started" });
    else if (tracker_failure(task->tracker) || (now > task->begun + allowed && kube_is_away(kube_of(task))))
        detach(task);
    else if (task->refusal)
        fail(task, OUTCOME_UNSTARTED, task->refusal);
    else if (trouble_counts(task, now) && !task->node_query && !task->stopped)
        fail(task, task->trouble.outcome, task->trouble.error);
    else if (now > task->begun + allowed)
        miss_start(task, allowed);
}

/* Whether the log may yet bring a report, or the last of the output. */
static bool log_is_worth_waiting_for(const PodJob *task, double now)
{
    if (transfer_state(task->transfer)->drained || task->trouble.log_gone)
        return false;
    return pod_is_over(task) || (!task->trouble.container && now < task->troubled + STOP_S);
}

static void review_started(PodJob *task, double now)
{
    const TransferState *state = transfer_state(task->transfer);
    Job *job = task->job;
    bool given_up = trouble_counts(task, now) && !log_is_worth_waiting_for(task, now);
    const char *address = text_at(task->seen->pod, "status.podIP");
    bool barrier = state->ready && !task->started;
    double allowed = barrier ? seconds_to_start(job->session->suite, true) : seconds_to_run(job->member);
    bool overdue = now > fmax(fmax(task->begun, task->started) + allowed, state->heard) + SILENCE_S;
    bool stop_over =
        task->stopped && (given_up || now > fmax(task->stopped, state->contents ? state->heard : 0) + STOP_S);
    /* Deleting is the one way to signal a pod. Its shim then stops the workload, and prints its frame. */
    bool wants_sigterm = state->stranded || (task->stopped && !state->contents && !pod_is_over(task));
    g_autoptr(Error) error = NULL;
    bool unseen = tracker_failure(task->tracker) || (overdue && kube_is_away(kube_of(task)));
    if (unseen && !state->complete && !task->stopped) {
        detach(task);
    } else if (state->contents && (state->complete || given_up || overdue || stop_over)) {
        conclude(task, now);
    } else if (stop_over) {
        fail(task, OUTCOME_STOPPED, &(Error){ "stopped" });
    } else if (given_up) {
        fail(task, task->trouble.outcome,
             state->broken && text_is(task->trouble.kind, "ended") ? state->broken : task->trouble.error);
    } else if (state->drained && state->broken && !task->trouble.kind && !task->stopped &&
               now > state->heard + STATUS_LAG_S) {
        fail(task, OUTCOME_LOST, state->broken);
    } else if (overdue) {
        error_set(&error, "the pod has sent no report, %d s past its timeout", SILENCE_S);
        error_hint(&error, "see whether its node is well");
        fail(task, OUTCOME_LOST, error);
    } else if (wants_sigterm && !task->signalled) {
        task->signalled = true;
        tracker_delete_job(task->tracker, task->member);
    } else if (state->blocked && !state->contents && !task->signalled) {
        error_set(&error, "cannot tell the pod to start: %s", state->blocked->message);
        error_hint(&error, "%s", state->blocked->hint);
        fail(task, OUTCOME_UNSTARTED, error);
    } else if (barrier && !task->told_ready && !task->stopped && (*address || !state->held_port)) {
        task->told_ready = true;
        shim_locate(job, address, state->held_port);
        job->ready(job);
    }
}

static void review(void *data)
{
    PodJob *task = data;
    double now = clock_now();
    if (task->ended)
        return;
    if (!task->transfer && workload_has_started(task->seen->pod)) {
        task->transfer =
            transfer_new(kube_of(task), name_of(task->seen->pod), task->token, &task->places, review, task);
        if (!task->adopted)
            attempt_note(task->job->attempt, "seconds_to_start",
                         json_real(round(10 * (now - task->begun)) / 10));
        task->begun = now;
        task->node_down = false;
    }
    ask_about_nodes(task, now);
    update_trouble(task, now);
    if (!task->transfer) {
        review_unstarted(task, now);
        return;
    }
    transfer_advance(task->transfer, pod_is_over(task));
    review_started(task, now);
}

static void on_created(KubeStatus status, G_GNUC_UNUSED json_t *reply, const Error *error, void *data)
{
    PodJob *task = data;
    task->creation = NULL;
    if (status != KUBE_OK && status != KUBE_CONFLICT) {
        error_set(&task->refusal, "cannot create the Job: %s", error->message);
        error_hint(&task->refusal, "%s",
                   error->hint ?: "see the Job with --dry-run, and change it under pod:");
    }
    review(task);
}

static const char *place(PodJob *task, const char *relative)
{
    return pool_keep(task->pool, session_path(task->job->session, relative), g_free);
}

void pod_job_begin(Job *job, Tracker *tracker, const json_t *manifest, bool adopted)
{
    const Member *member = job->member;
    PodJob *task = job->state = g_new(PodJob, 1);
    *task = (PodJob){ .job = job, .tracker = tracker, .pool = pool_new(), .begun = clock_now() };
    task->adopted = adopted;
    task->member = pool_text(task->pool, label_of(manifest, LABEL_MEMBER));
    task->seen = tracker_follow(tracker, task->member, review, task);
    task->token = pool_text(task->pool, manifest_token(manifest));
    task->places = (ArchivePlaces){ place(task, member->results), place(task, member->log),
                                    place(task, pool_printf(task->pool, "%s/.arriving", member->dir)) };
    if (adopted || tracker_failure(tracker))
        return;
    g_autofree char *path = kube_path(kube_of(task), BATCH_API, "jobs?fieldValidation=Strict");
    KubeRequest request = { "POST", path, manifest, .seconds = job->session->suite->engine.start_timeout };
    task->creation = kube_call(kube_of(task), &request, on_created, task);
}

void pod_job_go(Job *job)
{
    PodJob *task = job->state;
    task->started = clock_now();
    if (task->transfer && !job->member->alone)
        transfer_go(task->transfer, job->roster);
}

void pod_job_stop(Job *job)
{
    PodJob *task = job->state;
    /* One that is already on its way out may be why the others failed, and is left to say so. */
    bool ending = task->reported || (task->transfer && task->trouble.kind && task->trouble.patience == 0);
    if (!task->stopped && !ending)
        task->stopped = clock_now();
}

void pod_job_release(Job *job, Tracker *tracker)
{
    PodJob *task = g_steal_pointer(&job->state);
    if (task && (job->unsaved || task->detached))
        tracker_spare(tracker, task->member);
    else
        tracker_dismiss(tracker, task ? task->member : job->member->id);
    if (!task)
        return;
    g_clear_pointer(&task->creation, kube_cancel);
    g_clear_pointer(&task->node_query, kube_cancel);
    g_clear_pointer(&task->helper_log, kube_cancel);
    transfer_free(task->transfer);
    trouble_clear(&task->trouble);
    error_free(task->refusal);
    g_free(task->fit.text);
    pool_free(task->pool);
    g_free(task);
}
