#include "engine/kubernetes/job.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "engine/kubernetes/conclusion.h"
#include "engine/kubernetes/image-identity.h"
#include "engine/kubernetes/manifest.h"
#include "engine/kubernetes/object.h"
#include "engine/kubernetes/trouble-watch.h"
#include "engine/shim/shim.h"
#include "kube/call.h"

#include <fcntl.h>
#include <math.h>

enum {
    STATUS_LAG_S = 10, /* for a pod's status to catch up with its log */
    STOP_S = 15,
    SILENCE_S = 60, /* past the timeout, which the shim enforces */
    HELPER_LOG_S = 5,
    LEAST_ABSENCE_S = 60, /* the shortest API outage that is always waited out */
};

typedef struct {
    RemoteJob remote; /* queued until the workload's container has started */
    Tracker *tracker;
    Kube *kube;
    GHashTable *images_compared;
    const Observation *seen;
    TroubleWatch watch;
    Pool *pool;
    const char *member, *token; /* the Job's own, which may be from an earlier step */
    ArchivePlaces places;
    Transfer *transfer; /* once the workload's container has started */
    KubeCall *creation, *helper_log;
    Error *refusal; /* why the Job could not be created */
    double created;
    /* When the Job was created or, if later, when the cluster was last seen to place a pod that was ahead of
     * it. */
    double waits_since;
    double reported; /* when the shim's report was all here, or 0 */
    /* Since when it has been overdue, not counting any wait for a connection; or 0. */
    double overdue;
    double unanswered; /* when the request to create the Job was given up on, or 0 */
    bool adopted, deleted, detached, lacks_builtin_image;
} PodJob;

static void on_helper_log(const char *bytes, size_t size, void *data)
{
    const PodJob *self = data;
    auto_fd int fd = open(self->places.output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    file_write_all(fd, bytes, size);
}

static void on_helper_log_end(G_GNUC_UNUSED KubeStatus status, G_GNUC_UNUSED json_t *reply,
                              G_GNUC_UNUSED const Error *error, void *data)
{
    PodJob *self = data;
    self->helper_log = NULL;
    remote_job_end(&self->remote);
}

/* Appends the output of an init container or a sidecar to the member's log, and then ends the job. */
static void fetch_helper_log(PodJob *self, const char *container)
{
    g_autofree char *heading = g_strdup_printf("[seatrial: the output of '%s']\n", container);
    on_helper_log(heading, strlen(heading), self);
    g_autofree char *path =
        kube_path(self->kube, CORE_API, "pods/%s/log?container=%s&tailLines=200&limitBytes=1000000",
                  name_of(self->seen->pod), container);
    KubeRequest request = { .path = path, .seconds = HELPER_LOG_S };
    remote_job_finishing(&self->remote);
    self->helper_log = kube_stream(self->kube, &request, on_helper_log, on_helper_log_end, self);
}

/* Called once the attempt has its outcome. */
static void finish(PodJob *self)
{
    const json_t *pod = self->seen->pod;
    Attempt *attempt = self->remote.job->attempt;
    g_clear_pointer(&self->transfer, transfer_free);
    if (json_at(pod, "spec.nodeName") && !attempt->node)
        attempt->node = g_strdup(text_at(pod, "spec.nodeName"));
    if (*text_at(workload_status(pod), "imageID"))
        attempt_note(attempt, NOTE_IMAGE_ID, json_incref(json_at(workload_status(pod), "imageID")));
    g_autoptr(Error) change = NULL;
    if (!self->remote.stopping && !self->detached &&
        !image_is_unchanged(self->remote.job, self->images_compared, &change))
        attempt_fail_with(attempt, OUTCOME_UNSTARTED, change);
    if (self->watch.trouble.container && !self->remote.stopping)
        fetch_helper_log(self, self->watch.trouble.container);
    else
        remote_job_end(&self->remote);
}

static void fail(PodJob *self, Outcome outcome, const Error *error)
{
    if (self->transfer)
        transfer_finish_log(self->transfer);
    self->lacks_builtin_image =
        error == self->watch.trouble.error && trouble_watch_lacks_builtin_image(&self->watch);
    attempt_fail_with(self->remote.job->attempt, outcome, error);
    finish(self);
}

/* Leaves the Job for a resumed run to collect, since its pod has a result or may yet get one. */
static void detach(PodJob *self, const Error *why)
{
    self->detached = true;
    trouble_watch_clear(&self->watch);
    fail(self, OUTCOME_UNSTARTED, why);
}

static void lose_contact(PodJob *self)
{
    const Error *cause =
        tracker_failure(self->tracker) ?: &(Error){ "the API server does not answer", "wait until it does" };
    g_autoptr(Error) error = NULL;
    error_set(&error, "lost contact with the cluster: %s", cause->message);
    error_hint(&error, "%s; then 'seatrial resume' collects what has run meanwhile", cause->hint);
    detach(self, error);
}

static void miss_report(PodJob *self)
{
    const Error *cause = transfer_state(self->transfer)->broken;
    g_autoptr(Error) error = NULL;
    error_set(&error, "the pod %s has finished, but %s", name_of(self->seen->pod),
              cause ? cause->message : "its log lacks the report");
    error_hint(&error,
               self->remote.job->member->alone
                   ? "it is kept, and 'seatrial resume' reads it again; to run it anew, delete its Job first"
                   : "'seatrial resume' runs it again");
    detach(self, error);
}

static void note_overdue(PodJob *self)
{
    if (!remote_job_is_overdue(&self->remote))
        self->overdue = 0;
    else if (!self->overdue || (self->transfer && transfer_state(self->transfer)->queued))
        self->overdue = clock_now();
    if (!self->remote.stopping)
        remote_job_keep_waiting(&self->remote);
}

/* A missed deadline counts against the pod only once the client has caught up with everything that the server
 * sent by then. */
static bool is_late(const PodJob *self)
{
    return self->overdue && (self->remote.stopping || kube_has_caught_up(self->kube, self->overdue));
}

static bool has_lost_contact(const PodJob *self)
{
    double patience = MAX(LEAST_ABSENCE_S, self->remote.job->session->suite->engine.start_timeout);
    return !self->remote.stopping &&
           (tracker_failure(self->tracker) ||
            (self->overdue && clock_now() > self->overdue + patience && !is_late(self)));
}

/* A request that had no answer may have created the Job all the same. */
static bool is_refused(const PodJob *self)
{
    return self->refusal &&
           (!self->unanswered || (!self->seen->job && kube_has_caught_up(self->kube, self->unanswered)));
}

static bool pod_is_over(const PodJob *self)
{
    return pod_has_ended(self->seen->pod) || self->seen->pod_deleted;
}

static void attempt_stop(Attempt *attempt)
{
    attempt->outcome = OUTCOME_STOPPED;
    g_clear_pointer(&attempt->reason, g_free);
    g_clear_pointer(&attempt->hint, g_free);
}

/* Called once the report has arrived. Only the pod's status can tell who sent SIGTERM, or that a sidecar
 * died, so in those cases this waits a little for the status. */
static void conclude(PodJob *self)
{
    Job *job = self->remote.job;
    const Trouble *trouble = &self->watch.trouble;
    bool stopping = self->remote.stopping;
    bool signalled = report_was_signalled(transfer_state(self->transfer)->contents->report);
    bool sidecars = item_with(json_at(self->seen->pod, "spec.initContainers"), "restartPolicy", "Always");
    bool explained = trouble->kind && !text_is(trouble->kind, "ended");
    self->reported = self->reported ?: clock_now();
    if (!explained && clock_now() < self->reported + STATUS_LAG_S &&
        ((signalled && !stopping) || (sidecars && !pod_is_over(self))))
        return;
    conclude_attempt(job, self->seen->pod, self->transfer);
    if (explained && !stopping && (signalled || trouble->container))
        attempt_fail_with(job->attempt, trouble->outcome, trouble->error);
    else if (signalled && stopping && job->attempt->outcome != OUTCOME_OOM)
        attempt_stop(job->attempt);
    finish(self);
}

static void review_unstarted(PodJob *self)
{
    RemoteJob *remote = &self->remote;
    double allowed = seconds_to_start(remote->job->session->suite, self->seen->pulling);
    g_autoptr(Error) error = NULL;
    if (remote->stopping) {
        /* A Job that is still being created could appear after it had been deleted. */
        if (!self->creation || remote_job_is_overdue(remote))
            fail(self, OUTCOME_STOPPED, &(Error){ "stopped before it started" });
        return;
    }
    self->waits_since = fmax(self->waits_since, tracker_backlog_moved(self->tracker, self->member));
    remote_job_extend(remote, self->waits_since + allowed);
    note_overdue(self);
    if (has_lost_contact(self)) {
        lose_contact(self);
    } else if (is_refused(self)) {
        fail(self, OUTCOME_UNSTARTED, self->refusal);
    } else if (trouble_watch_counts(&self->watch) && !self->watch.node_query) {
        fail(self, self->watch.trouble.outcome, self->watch.trouble.error);
    } else if (is_late(self)) {
        trouble_watch_explain_delay(&self->watch, allowed, &error);
        fail(self, OUTCOME_UNSTARTED, error);
    }
}

/* Whether the pod has failed, and its log will bring neither a report nor more output. */
static bool has_failed_for_good(const PodJob *self)
{
    const TroubleWatch *watch = &self->watch;
    if (!trouble_watch_counts(watch))
        return false;
    if (transfer_state(self->transfer)->drained || watch->trouble.log_gone)
        return true;
    return !pod_is_over(self) && (watch->trouble.container || clock_now() >= watch->since + STOP_S);
}

/* Ends the attempt if there is cause to, and returns whether there is. */
static bool end_if_due(PodJob *self)
{
    const TransferState *state = transfer_state(self->transfer);
    const Trouble *trouble = &self->watch.trouble;
    bool stopping = self->remote.stopping, hopeless = has_failed_for_good(self);
    bool waited_enough = hopeless || is_late(self);
    g_autoptr(Error) error = NULL;
    if (has_lost_contact(self) && !state->complete) {
        lose_contact(self);
    } else if (state->contents && (state->complete || waited_enough)) {
        conclude(self);
    } else if (stopping && waited_enough) {
        fail(self, OUTCOME_STOPPED, &(Error){ "stopped" });
    } else if (waited_enough && text_is(trouble->kind, "ended") && workload_has_reported(self->seen->pod)) {
        miss_report(self);
    } else if (hopeless) {
        fail(self, trouble->outcome,
             state->broken && text_is(trouble->kind, "ended") ? state->broken : trouble->error);
    } else if (state->drained && state->broken && !trouble->kind && !stopping &&
               clock_now() > state->heard + STATUS_LAG_S) {
        fail(self, OUTCOME_LOST, state->broken);
    } else if (waited_enough) {
        error_set(&error, "the pod has sent no report, %d s past its timeout", SILENCE_S);
        error_hint(&error, "see whether its node is well");
        fail(self, OUTCOME_LOST, error);
    } else {
        return false;
    }
    return true;
}

static void review_started(PodJob *self)
{
    RemoteJob *remote = &self->remote;
    const TransferState *state = transfer_state(self->transfer);
    const char *address = text_at(self->seen->pod, "status.podIP");
    /* The deadline moves for as long as output is arriving. For a stopped pod it moves only while its results
     * are arriving. */
    if (!remote->stopping || state->contents)
        remote_job_extend(remote, state->heard + (remote->stopping ? STOP_S : SILENCE_S));
    note_overdue(self);
    if (end_if_due(self) || self->deleted)
        return;
    if (state->stranded || (remote->stopping && !state->contents && !pod_is_over(self))) {
        /* Deleting is the one way to signal a pod. Its shim then stops the workload, and logs its report. */
        self->deleted = true;
        tracker_delete_job(self->tracker, self->member);
    } else if (state->blocked && !state->contents) {
        g_autoptr(Error) error = NULL;
        error_set(&error, "cannot tell the pod to start: %s", state->blocked->message);
        error_hint(&error, "%s", state->blocked->hint);
        fail(self, OUTCOME_UNSTARTED, error);
    } else if (state->ready && remote->phase == REMOTE_STARTING && (*address || !state->held_port)) {
        shim_locate(remote->job, address, state->held_port);
        remote_job_ready(remote);
    }
}

/* Called on any news of the Job, its pod or its log, and at intervals besides. */
static void review(void *data)
{
    PodJob *self = data;
    if (!self->remote.live || self->remote.finishing)
        return;
    if (!self->transfer && workload_has_started(self->seen->pod)) {
        self->transfer = transfer_new(self->kube, name_of(self->seen->pod), self->token,
                                      !self->remote.job->member->alone, &self->places, review, self);
        if (!self->adopted)
            attempt_note(self->remote.job->attempt, "seconds_to_start",
                         json_real(round(10 * (clock_now() - self->created)) / 10));
        remote_job_placed(&self->remote);
    }
    trouble_watch_update(&self->watch, self->transfer);
    if (!self->transfer) {
        review_unstarted(self);
        return;
    }
    if (workload_has_reported(self->seen->pod))
        transfer_expect_report(self->transfer);
    transfer_advance(self->transfer, pod_is_over(self),
                     !self->remote.stopping && remote_job_is_overdue(&self->remote));
    review_started(self);
}

static void on_created(KubeStatus status, G_GNUC_UNUSED json_t *reply, const Error *error, void *data)
{
    PodJob *self = data;
    self->creation = NULL;
    if (status == KUBE_UNREACHABLE)
        self->unanswered = clock_now();
    if (status != KUBE_OK && status != KUBE_EXISTS) {
        error_set(&self->refusal, "cannot create the Job: %s", error->message);
        error_hint(&self->refusal, "%s",
                   error->hint ?: "see the Job with `seatrial run --dry-run`, and change it under pod:");
    }
    review(self);
}

static void send_go(RemoteJob *remote)
{
    if (!remote->job->member->alone)
        transfer_go(((PodJob *)remote)->transfer, remote->job->roster);
}

/* The next review deletes the Job. A pod that is already failing refuses the stop and is left to report,
 * since it may be why the other members failed. */
static bool accept_stop(RemoteJob *remote)
{
    PodJob *self = (PodJob *)remote;
    const Trouble *trouble = &self->watch.trouble;
    if (self->creation && kube_call_is_queued(self->creation))
        g_clear_pointer(&self->creation, kube_cancel);
    return !self->reported && !(self->transfer && trouble->kind && trouble->patience == 0);
}

static void on_overdue(RemoteJob *remote)
{
    PodJob *self = (PodJob *)remote;
    if (remote->finishing) {
        g_clear_pointer(&self->helper_log, kube_cancel);
        remote_job_end(remote);
    } else {
        review(self);
    }
}

static void release(RemoteJob *remote)
{
    g_autofree PodJob *self = (PodJob *)remote;
    if (remote->job->unsaved || self->detached)
        tracker_spare(self->tracker, self->member);
    else
        tracker_dismiss(self->tracker, self->member);
    g_clear_pointer(&self->creation, kube_cancel);
    g_clear_pointer(&self->helper_log, kube_cancel);
    transfer_free(self->transfer);
    trouble_watch_clear(&self->watch);
    error_free(self->refusal);
    pool_free(self->pool);
}

static const RemoteTransport transport = { send_go, accept_stop, on_overdue, release };

/* A pod that is alone runs without saying "ready", so its start may take as long as its run. */
static RemoteLimits pod_limits(const Job *job)
{
    return (RemoteLimits){
        .phase[REMOTE_QUEUED] = seconds_to_start(job->session->suite, false),
        .phase[REMOTE_STARTING] = seconds_to_run(job->member) + SILENCE_S,
        .phase[REMOTE_WAITING] = seconds_to_start(job->session->suite, true) + SILENCE_S,
        .phase[REMOTE_RUNNING] = seconds_to_run(job->member) + SILENCE_S,
        .ending = STOP_S,
    };
}

static const char *place(PodJob *self, const char *relative)
{
    return pool_keep(self->pool, session_path(self->remote.job->session, relative), g_free);
}

void pod_job_begin(Job *job, Tracker *tracker, GHashTable *images_compared, const json_t *manifest,
                   bool adopted)
{
    const Member *member = job->member;
    PodJob *self = g_new(PodJob, 1);
    *self = (PodJob){ .tracker = tracker,
                      .kube = tracker_kube(tracker),
                      .images_compared = images_compared,
                      .pool = pool_new(),
                      .created = clock_now(),
                      .waits_since = clock_now(),
                      .adopted = adopted };
    remote_job_init(&self->remote, job, &transport);
    self->member = pool_text(self->pool, label_of(manifest, LABEL_MEMBER));
    self->seen = tracker_follow(tracker, self->member, review, self);
    self->watch = (TroubleWatch){ job, self->kube, self->seen, tracker };
    self->token = pool_text(self->pool, manifest_token(manifest));
    self->places = (ArchivePlaces){ place(self, member->results), place(self, member->log),
                                    place(self, pool_printf(self->pool, "%s/.arriving", member->dir)) };
    remote_job_begin(&self->remote, REMOTE_QUEUED, pod_limits(job));
    if (adopted || tracker_failure(tracker))
        return;
    g_autofree char *path = kube_path(self->kube, BATCH_API, "jobs?fieldValidation=Strict");
    KubeRequest request = { "POST", path, manifest, .seconds = job->session->suite->engine.start_timeout,
                            .unparsed = true };
    self->creation = kube_call(self->kube, &request, on_created, self);
}

bool pod_job_lacks_builtin_image(const Job *job)
{
    const PodJob *self = job->state;
    return self && self->lacks_builtin_image;
}

void pod_job_release(Job *job, Tracker *tracker)
{
    if (!job->state)
        tracker_dismiss(tracker, job->member->id);
    remote_job_release(job);
}
