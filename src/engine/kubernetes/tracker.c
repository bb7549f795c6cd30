#include "engine/kubernetes/tracker.h"

#include "base/os/clock.h"
#include "engine/kubernetes/diagnosis.h"
#include "engine/kubernetes/object.h"
#include "kube/call.h"

#include <math.h>

enum { TICK_MS = 250, QUOTA_LAG_S = 3, DELETE_S = 600, DEPARTURE_S = 15, DEPARTURE_POLL_MS = 50 };

typedef struct {
    Observation observation;
    Tracker *tracker;
    char *member;
    bool dismissed, spared;
    KubeCall *deletion;
} Berth;

struct Tracker {
    const Session *session;
    Kube *kube;
    char *prefix;       /* of the names of its Jobs and pods */
    GHashTable *berths; /* by member */
    KubeWatch *watches[3];
    guint tick;
    bool away;
    double pod_left; /* when the last one did */
    Error *failure;
};

static void berth_free(void *data)
{
    Berth *berth = data;
    g_clear_pointer(&berth->deletion, kube_cancel);
    json_decref(berth->observation.job);
    json_decref(berth->observation.pod);
    json_decref(berth->observation.job_event);
    json_decref(berth->observation.pod_event);
    g_free(berth->member);
    g_free(berth);
}

static Berth *berth_for(Tracker *tracker, const char *member)
{
    Berth *berth = g_hash_table_lookup(tracker->berths, member);
    if (!berth) {
        berth = g_new(Berth, 1);
        *berth = (Berth){ .tracker = tracker, .member = g_strdup(member) };
        g_hash_table_insert(tracker->berths, berth->member, berth);
    }
    return berth;
}

static void replace(json_t **slot, json_t *object)
{
    json_decref(*slot);
    *slot = json_incref(object);
}

/* A dismissed berth stays, empty, so that late news of its Job is not taken for a stray's. */
static void notify(Berth *berth)
{
    Observation *observation = &berth->observation;
    if (observation->changed) {
        observation->changed(observation->data);
    } else if (berth->dismissed) {
        replace(&observation->job, NULL);
        replace(&observation->job_event, NULL);
        replace(&observation->pod_event, NULL);
        if (observation->pod_deleted)
            replace(&observation->pod, NULL);
    }
}

static void on_job(json_t *job, void *data)
{
    Berth *berth = berth_for(data, label_of(job, LABEL_MEMBER));
    replace(&berth->observation.job, job);
    notify(berth);
}

static void on_job_deleted(json_t *job, void *data)
{
    berth_for(data, label_of(job, LABEL_MEMBER))->observation.job_deleted = true;
    on_job(job, data);
}

static void see_pod(Tracker *tracker, json_t *pod, bool deleted)
{
    Berth *berth = berth_for(tracker, label_of(pod, LABEL_MEMBER));
    if (deleted)
        tracker->pod_left = clock_now();
    if (berth->observation.pod && !text_is(name_of(berth->observation.pod), name_of(pod)))
        return; /* a replacement, which is no part of this attempt */
    replace(&berth->observation.pod, pod);
    berth->observation.pod_deleted = deleted;
    notify(berth);
}

static void on_pod(json_t *pod, void *data)
{
    see_pod(data, pod, false);
}

static void on_pod_deleted(json_t *pod, void *data)
{
    see_pod(data, pod, true);
}

static gboolean has_pod(G_GNUC_UNUSED void *member, void *value, G_GNUC_UNUSED void *data)
{
    const Berth *berth = value;
    return berth->observation.pod && !berth->observation.pod_deleted;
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
    Berth *berth = g_hash_table_lookup(tracker->berths, member);
    if (!berth)
        return;
    Observation *observation = &berth->observation;
    if (text_is(kind, "Pod")) {
        replace(&observation->pod_event, event);
        observation->pulling |= text_is(text_at(event, "reason"), "Pulling");
    } else if (text_is(kind, "Job")) {
        replace(&observation->job_event, event);
        observation->crowded = clock_now() < tracker->pod_left + QUOTA_LAG_S ||
                               g_hash_table_find(tracker->berths, has_pod, NULL);
    }
    notify(berth);
}

static void on_event_expired(G_GNUC_UNUSED json_t *event, G_GNUC_UNUSED void *data)
{
}

static void on_events_failed(G_GNUC_UNUSED KubeStatus status, const Error *error, void *data)
{
    const Tracker *tracker = data;
    session_say(tracker->session, "carrying on without events: %s", error->message);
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
    if (kube_is_away(tracker->kube) != tracker->away && !tracker->failure) {
        tracker->away = !tracker->away;
        session_say(tracker->session,
                    tracker->away ? "the API server does not answer; the pods go on, and so does the wait"
                                  : "the API server is back");
    }
    g_autoptr(GList) berths = g_hash_table_get_values(tracker->berths); /* the callbacks add more */
    for (const GList *link = berths; link; link = link->next)
        notify(link->data);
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
                          .berths = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, berth_free),
                          .pod_left = -INFINITY,
                          .tick = g_timeout_add(TICK_MS, on_tick, tracker) };
    g_autofree char *jobs = run_path(tracker, BATCH_API, "jobs"), *pods = run_path(tracker, CORE_API, "pods");
    g_autofree char *all_events = kube_path(kube, CORE_API, "events");
    if (kube_list(kube, jobs, on_job, tracker, err) != KUBE_OK ||
        kube_list(kube, pods, on_pod, tracker, err) != KUBE_OK) {
        tracker_free(tracker);
        return NULL;
    }
    double patience = session->suite->engine.start_timeout;
    tracker->watches[0] =
        kube_watch(kube, jobs, &(KubeWatcher){ on_job, on_job_deleted, on_watch_failed, patience }, tracker);
    tracker->watches[1] =
        kube_watch(kube, pods, &(KubeWatcher){ on_pod, on_pod_deleted, on_watch_failed, patience }, tracker);
    if (events)
        tracker->watches[2] =
            kube_watch(kube, all_events,
                       &(KubeWatcher){ on_event, on_event_expired, on_events_failed, INFINITY }, tracker);
    return tracker;
}

void tracker_free(Tracker *tracker)
{
    if (!tracker)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(tracker->watches); i++)
        g_clear_pointer(&tracker->watches[i], kube_unwatch);
    g_source_remove(tracker->tick);
    g_hash_table_destroy(tracker->berths);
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

Observation *tracker_follow(Tracker *tracker, const char *member, void (*changed)(void *data), void *data)
{
    Observation *observation = &berth_for(tracker, member)->observation;
    observation->changed = changed;
    observation->data = data;
    return observation;
}

const json_t *tracker_job(const Tracker *tracker, const char *member)
{
    const Berth *berth = g_hash_table_lookup(tracker->berths, member);
    return berth && !berth->dismissed && !berth->observation.job_deleted ? berth->observation.job : NULL;
}

static void on_deleted(KubeStatus status, G_GNUC_UNUSED json_t *reply, const Error *error, void *data)
{
    Berth *berth = data;
    berth->deletion = NULL;
    if (status != KUBE_OK && status != KUBE_NOT_FOUND)
        session_say(berth->tracker->session, "cannot delete the Job %s%s: %s", berth->tracker->prefix,
                    berth->member, error->message);
}

void tracker_delete_job(Tracker *tracker, const char *member)
{
    Berth *berth = berth_for(tracker, member);
    g_autofree char *path = kube_path(tracker->kube, BATCH_API, "jobs/%s%s?propagationPolicy=Background",
                                      tracker->prefix, member);
    if (!berth->deletion && !berth->observation.job_deleted)
        berth->deletion = kube_call(tracker->kube, &(KubeRequest){ "DELETE", path, .seconds = DELETE_S },
                                    on_deleted, berth);
}

void tracker_dismiss(Tracker *tracker, const char *member)
{
    Berth *berth = berth_for(tracker, member);
    berth->dismissed = true;
    berth->observation.changed = NULL;
    tracker_delete_job(tracker, member);
}

void tracker_spare(Tracker *tracker, const char *member)
{
    Berth *berth = berth_for(tracker, member);
    berth->spared = true;
    berth->observation.changed = NULL;
}

static gboolean is_stray(G_GNUC_UNUSED void *member, void *value, G_GNUC_UNUSED void *data)
{
    const Berth *berth = value;
    return berth->observation.job && !berth->dismissed && !berth->spared && !berth->observation.changed;
}

void tracker_dismiss_strays(Tracker *tracker)
{
    for (const Berth *berth; (berth = g_hash_table_find(tracker->berths, is_stray, NULL));)
        tracker_dismiss(tracker, berth->member);
}

static gboolean is_undismissed(G_GNUC_UNUSED void *member, void *value, G_GNUC_UNUSED void *data)
{
    const Berth *berth = value;
    return !berth->dismissed && (berth->spared || berth->observation.job);
}

bool tracker_holds_results(const Tracker *tracker)
{
    return g_hash_table_find(tracker->berths, is_undismissed, NULL);
}

static void count_leaving(json_t *pod, void *count)
{
    *(int *)count += !node_has_gone_silent(pod);
}

void tracker_await_departure(const Tracker *tracker)
{
    g_autofree char *pods = run_path(tracker, CORE_API, "pods");
    for (double deadline = clock_now() + DEPARTURE_S; clock_now() < deadline;
         g_usleep(1000UL * DEPARTURE_POLL_MS)) {
        int leaving = 0;
        if (kube_list(tracker->kube, pods, count_leaving, &leaving, NULL) != KUBE_OK || !leaving)
            return;
    }
}
