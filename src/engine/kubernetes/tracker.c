#include "engine/kubernetes/tracker.h"

#include "base/os/clock.h"
#include "engine/kubernetes/diagnosis.h"
#include "engine/kubernetes/object.h"
#include "engine/kubernetes/unread.h"
#include "kube/call.h"

#include <math.h>

enum { TICK_MS = 250, CALLS_PER_TICK = 256 };
enum { QUOTA_LAG_S = 3, DELETE_S = 600, DEPARTURE_S = 15, DEPARTURE_POLL_MS = 50 };

/* Events have no labels to select by, so they are filtered by reason. The excluded ones come for every pod,
 * and add nothing to its status. */
#define TELLING_EVENTS "reason!%3DSuccessfulCreate,reason!%3DCreated,reason!%3DStarted,reason!%3DCompleted"

typedef struct {
    Observation observation;
    Tracker *tracker;
    char *member;
    json_t *left;   /* see tracker_job */
    guint serial;   /* in the order in which members were followed, from 1 */
    GList followed; /* its link in Tracker.followed, while it has a callback */
    bool dismissed, spared;
    KubeCall *deletion;
} TrackedJob;

struct Tracker {
    const Session *session;
    Kube *kube;
    char *prefix;     /* of the names of its Jobs and pods */
    GHashTable *jobs; /* of TrackedJob, by member */
    GQueue followed;  /* of TrackedJob; the first has waited longest for a tick */
    guint serials;
    KubeWatch *watches[3];
    guint tick;
    bool away;
    long pods;           /* of the run, that exist */
    guint placed_serial; /* the serial of the member whose pod was last given a node, and when */
    double placed;
    double pod_left; /* when a pod of the run was last deleted */
    Error *failure;
};

static void tracked_job_free(void *data)
{
    TrackedJob *tracked = data;
    g_clear_pointer(&tracked->deletion, kube_cancel);
    json_decref(tracked->left);
    json_decref(tracked->observation.job);
    json_decref(tracked->observation.pod);
    json_decref(tracked->observation.job_event);
    json_decref(tracked->observation.pod_event);
    g_free(tracked->member);
    g_free(tracked);
}

static TrackedJob *tracked_job_for(Tracker *tracker, const char *member)
{
    TrackedJob *tracked = g_hash_table_lookup(tracker->jobs, member);
    if (!tracked) {
        tracked = g_new(TrackedJob, 1);
        *tracked = (TrackedJob){ .tracker = tracker, .member = g_strdup(member) };
        g_hash_table_insert(tracker->jobs, tracked->member, tracked);
    }
    return tracked;
}

static void replace(json_t **slot, json_t *object)
{
    json_decref(*slot);
    *slot = json_incref(object);
}

/* A dismissed entry is emptied but kept, so that late news of its Job is not mistaken for a Job that an
 * earlier runner left. */
static void notify(TrackedJob *tracked)
{
    Observation *observation = &tracked->observation;
    if (observation->changed) {
        observation->changed(observation->data);
    } else if (tracked->dismissed) {
        replace(&tracked->left, NULL);
        replace(&observation->job, NULL);
        replace(&observation->job_event, NULL);
        replace(&observation->pod_event, NULL);
        if (observation->pod_deleted)
            replace(&observation->pod, NULL);
    }
}

static void on_job(json_t *job, void *data)
{
    TrackedJob *tracked = tracked_job_for(data, label_of(job, LABEL_MEMBER));
    replace(&tracked->observation.job, job);
    notify(tracked);
}

static void on_job_left(json_t *job, void *data)
{
    replace(&tracked_job_for(data, label_of(job, LABEL_MEMBER))->left, job);
    on_job(job, data);
}

static void on_job_deleted(json_t *job, void *data)
{
    tracked_job_for(data, label_of(job, LABEL_MEMBER))->observation.job_deleted = true;
    on_job(job, data);
}

static bool is_placed(const TrackedJob *tracked)
{
    return json_at(tracked->observation.pod, "spec.nodeName");
}

static bool has_pod(const TrackedJob *tracked)
{
    return tracked->observation.pod && !tracked->observation.pod_deleted;
}

static void see_pod(Tracker *tracker, json_t *pod, bool deleted)
{
    TrackedJob *tracked = tracked_job_for(tracker, label_of(pod, LABEL_MEMBER));
    if (deleted)
        tracker->pod_left = clock_now();
    if (tracked->observation.pod && !text_is(name_of(tracked->observation.pod), name_of(pod)))
        return; /* a replacement, which is no part of this attempt */
    if (!is_placed(tracked) && json_at(pod, "spec.nodeName")) {
        tracker->placed = clock_now();
        tracker->placed_serial = tracked->serial;
    }
    tracker->pods += !deleted - has_pod(tracked);
    replace(&tracked->observation.pod, pod);
    tracked->observation.pod_deleted = deleted;
    notify(tracked);
}

static void on_pod(json_t *pod, void *data)
{
    see_pod(data, pod, false);
}

static void on_pod_deleted(json_t *pod, void *data)
{
    see_pod(data, pod, true);
}

static void on_event(json_t *event, void *data)
{
    Tracker *tracker = data;
    const char *name = text_at(event, "involvedObject.name"), *kind = text_at(event, "involvedObject.kind");
    if (!g_str_has_prefix(name, tracker->prefix))
        return;
    g_autofree char *member = g_strdup(name + strlen(tracker->prefix));
    if (text_is(kind, "Pod") && strchr(member, '-'))
        *strrchr(member, '-') = '\0';
    TrackedJob *tracked = g_hash_table_lookup(tracker->jobs, member);
    if (!tracked)
        return;
    Observation *observation = &tracked->observation;
    if (text_is(kind, "Pod")) {
        replace(&observation->pod_event, event);
        observation->pulling |= text_is(text_at(event, "reason"), "Pulling");
    } else if (text_is(kind, "Job")) {
        replace(&observation->job_event, event);
        observation->crowded = clock_now() < tracker->pod_left + QUOTA_LAG_S || tracker->pods > 0;
    }
    notify(tracked);
}

static void on_events_failed(G_GNUC_UNUSED KubeStatus status, const Error *error, void *data)
{
    const Tracker *tracker = data;
    session_say(tracker->session, "carrying on without events: %s", error->message);
    say_hint(tracker->session, error);
}

static void on_watch_failed(G_GNUC_UNUSED KubeStatus status, const Error *error, void *data)
{
    Tracker *tracker = data;
    error_set(&tracker->failure, "%s", error->message);
    error_hint(&tracker->failure, "%s", error->hint ?: "see whether the cluster is well");
}

static gboolean on_tick(void *data)
{
    Tracker *tracker = data;
    if ((kube_is_away(tracker->kube) || kube_is_slow(tracker->kube)) != tracker->away && !tracker->failure) {
        tracker->away = !tracker->away;
        session_say(tracker->session,
                    tracker->away ? "the API server does not answer; the pods go on, and so does the wait"
                                  : "the API server is back");
    }
    /* With many Jobs, each gets a tick less often. News from the watches still reaches it at once. */
    for (guint left = MIN(tracker->followed.length, CALLS_PER_TICK); left > 0 && tracker->followed.length;
         left--) {
        GList *link = g_queue_pop_head_link(&tracker->followed);
        g_queue_push_tail_link(&tracker->followed, link);
        notify(link->data);
    }
    return G_SOURCE_CONTINUE;
}

static char *run_path(const Tracker *tracker, const char *api, const char *resource)
{
    return kube_path(tracker->kube, api, "%s?labelSelector=" LABEL_RUN "%%3D%s", resource,
                     tracker->session->run_id);
}

Tracker *tracker_new(const Session *session, Kube *kube, bool events, Error **err)
{
    Tracker *tracker = g_new(Tracker, 1);
    *tracker = (Tracker){ .session = session,
                          .kube = kube,
                          .prefix = g_strconcat(NAME_PREFIX, session->run_id, "-", NULL),
                          .jobs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, tracked_job_free),
                          .pod_left = -INFINITY,
                          .tick = g_timeout_add(TICK_MS, on_tick, tracker) };
    g_autofree char *jobs = run_path(tracker, BATCH_API, "jobs"), *pods = run_path(tracker, CORE_API, "pods");
    g_autofree char *all_events = kube_path(kube, CORE_API, "events?fieldSelector=%s", TELLING_EVENTS);
    if (kube_list_without(kube, jobs, unread_of_left_jobs, on_job_left, tracker, err) != KUBE_OK ||
        kube_list_without(kube, pods, unread_of_pods, on_pod, tracker, err) != KUBE_OK) {
        tracker_free(tracker);
        return NULL;
    }
    double patience = session->suite->engine.start_timeout;
    tracker->watches[0] = kube_watch(
        kube, jobs, &(KubeWatcher){ on_job, on_job_deleted, on_watch_failed, patience, unread_of_jobs },
        tracker);
    tracker->watches[1] = kube_watch(
        kube, pods, &(KubeWatcher){ on_pod, on_pod_deleted, on_watch_failed, patience, unread_of_pods },
        tracker);
    if (events)
        tracker->watches[2] = kube_watch(
            kube, all_events, &(KubeWatcher){ on_event, NULL, on_events_failed, INFINITY, unread_of_events },
            tracker);
    return tracker;
}

void tracker_free(Tracker *tracker)
{
    if (!tracker)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(tracker->watches); i++)
        g_clear_pointer(&tracker->watches[i], kube_unwatch);
    g_source_remove(tracker->tick);
    g_hash_table_destroy(tracker->jobs);
    error_free(tracker->failure);
    g_free(tracker->prefix);
    g_free(tracker);
}

Kube *tracker_kube(const Tracker *tracker)
{
    return tracker->kube;
}

const Error *tracker_failure(const Tracker *tracker)
{
    return tracker->failure;
}

static void unfollow(TrackedJob *tracked)
{
    if (tracked->observation.changed)
        g_queue_unlink(&tracked->tracker->followed, &tracked->followed);
    tracked->observation.changed = NULL;
}

Observation *tracker_follow(Tracker *tracker, const char *member, void (*changed)(void *data), void *data)
{
    TrackedJob *tracked = tracked_job_for(tracker, member);
    unfollow(tracked);
    tracked->observation.changed = changed;
    tracked->observation.data = data;
    tracked->serial = ++tracker->serials;
    tracked->followed.data = tracked;
    g_queue_push_tail_link(&tracker->followed, &tracked->followed);
    return &tracked->observation;
}

guint tracker_count_followed(const Tracker *tracker)
{
    return tracker->followed.length;
}

double tracker_backlog_moved(const Tracker *tracker, const char *member)
{
    const TrackedJob *tracked = g_hash_table_lookup(tracker->jobs, member);
    return !is_placed(tracked) && tracker->placed_serial < tracked->serial ? tracker->placed : 0;
}

const json_t *tracker_job(const Tracker *tracker, const char *member)
{
    const TrackedJob *tracked = g_hash_table_lookup(tracker->jobs, member);
    return tracked && !tracked->dismissed && !tracked->observation.job_deleted ? tracked->left : NULL;
}

static void on_deleted(KubeStatus status, G_GNUC_UNUSED json_t *reply, const Error *error, void *data)
{
    TrackedJob *tracked = data;
    tracked->deletion = NULL;
    if (status == KUBE_OK || status == KUBE_NOT_FOUND)
        return;
    session_say(tracked->tracker->session, "cannot delete the Job %s%s: %s", tracked->tracker->prefix,
                tracked->member, error->message);
    say_hint(tracked->tracker->session, error);
}

void tracker_delete_job(Tracker *tracker, const char *member)
{
    TrackedJob *tracked = tracked_job_for(tracker, member);
    g_autofree char *path = kube_path(tracker->kube, BATCH_API, "jobs/%s%s?propagationPolicy=Background",
                                      tracker->prefix, member);
    if (!tracked->deletion && !tracked->observation.job_deleted)
        tracked->deletion =
            kube_call(tracker->kube, &(KubeRequest){ "DELETE", path, .seconds = DELETE_S, .unparsed = true },
                      on_deleted, tracked);
}

void tracker_dismiss(Tracker *tracker, const char *member)
{
    TrackedJob *tracked = tracked_job_for(tracker, member);
    tracked->dismissed = true;
    unfollow(tracked);
    notify(tracked);
    tracker_delete_job(tracker, member);
}

void tracker_spare(Tracker *tracker, const char *member)
{
    TrackedJob *tracked = tracked_job_for(tracker, member);
    tracked->spared = true;
    unfollow(tracked);
}

static bool is_stray(const TrackedJob *tracked)
{
    return tracked->observation.job && !tracked->dismissed && !tracked->spared &&
           !tracked->observation.changed;
}

static void dismiss_where(Tracker *tracker, bool (*applies)(const TrackedJob *tracked))
{
    GHashTableIter each;
    void *member, *tracked;
    for (g_hash_table_iter_init(&each, tracker->jobs); g_hash_table_iter_next(&each, &member, &tracked);)
        if (applies(tracked))
            tracker_dismiss(tracker, member);
}

void tracker_dismiss_strays(Tracker *tracker)
{
    dismiss_where(tracker, is_stray);
}

bool step_may_have_left_job(const Step *step)
{
    const GPtrArray *steps = step->bench_case->steps;
    for (guint i = (guint)step->number; i < steps->len; i++) {
        const Step *later = steps->pdata[i];
        if (later->ended && later->outcome != OUTCOME_UNSTARTED)
            return false;
    }
    return step->ended;
}

static bool is_journalled(const TrackedJob *tracked)
{
    const Step *step =
        record_find_step(tracked->tracker->session->record,
                         g_ascii_strtoll(label_of(tracked->observation.job, LABEL_STEP), NULL, 10));
    return is_stray(tracked) && step && step->ended && !step_may_have_left_job(step);
}

void tracker_dismiss_journalled(Tracker *tracker)
{
    dismiss_where(tracker, is_journalled);
}

static gboolean is_undismissed(G_GNUC_UNUSED void *member, void *value, G_GNUC_UNUSED void *data)
{
    const TrackedJob *tracked = value;
    return !tracked->dismissed && (tracked->spared || tracked->observation.job);
}

bool tracker_holds_results(const Tracker *tracker)
{
    return g_hash_table_find(tracker->jobs, is_undismissed, NULL);
}

static void count_leaving(json_t *pod, void *count)
{
    *(int *)count += !node_has_gone_silent(pod);
}

void tracker_await_departure(const Tracker *tracker)
{
    g_autofree char *pods = run_path(tracker, CORE_API, "pods");
    for (double deadline = clock_now() + DEPARTURE_S; clock_now() < deadline;) {
        int leaving = 0;
        if (kube_list_without(tracker->kube, pods, unread_of_pods, count_leaving, &leaving, NULL) !=
                KUBE_OK ||
            !leaving)
            return;
        /* Poll less often when there are many pods, since listing them is costly for the server and they take
         * longer to go. */
        g_usleep(
            (gulong)(1000 * fmin(DEPARTURE_POLL_MS + 2 * leaving, 1000 * fmax(0, deadline - clock_now()))));
    }
}
