#include "engine/kubernetes/fleet.h"

#include "base/clock.h"
#include "engine/kubernetes/diagnosis.h"
#include "engine/kubernetes/object.h"
#include "kube/call.h"

#include <math.h>

enum { TICK_MS = 250, QUOTA_LAG_S = 3, DELETE_S = 600, DEPARTURE_S = 15, DEPARTURE_POLL_MS = 50 };

typedef struct {
    Sighting sighting;
    Fleet *fleet;
    char *member;
    bool dismissed, spared;
    KubeCall *deletion;
} Berth;

struct Fleet {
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
    json_decref(berth->sighting.job);
    json_decref(berth->sighting.pod);
    json_decref(berth->sighting.job_event);
    json_decref(berth->sighting.pod_event);
    g_free(berth->member);
    g_free(berth);
}

static Berth *berth_for(Fleet *fleet, const char *member)
{
    Berth *berth = g_hash_table_lookup(fleet->berths, member);
    if (!berth) {
        berth = g_new(Berth, 1);
        *berth = (Berth){ .fleet = fleet, .member = g_strdup(member) };
        g_hash_table_insert(fleet->berths, berth->member, berth);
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
    Sighting *sighting = &berth->sighting;
    if (sighting->changed) {
        sighting->changed(sighting->data);
    } else if (berth->dismissed) {
        replace(&sighting->job, NULL);
        replace(&sighting->job_event, NULL);
        replace(&sighting->pod_event, NULL);
        if (sighting->pod_deleted)
            replace(&sighting->pod, NULL);
    }
}

static void on_job(json_t *job, void *data)
{
    Berth *berth = berth_for(data, label_of(job, LABEL_MEMBER));
    replace(&berth->sighting.job, job);
    notify(berth);
}

static void on_job_deleted(json_t *job, void *data)
{
    berth_for(data, label_of(job, LABEL_MEMBER))->sighting.job_deleted = true;
    on_job(job, data);
}

static void see_pod(Fleet *fleet, json_t *pod, bool deleted)
{
    Berth *berth = berth_for(fleet, label_of(pod, LABEL_MEMBER));
    if (deleted)
        fleet->pod_left = clock_now();
    if (berth->sighting.pod && !text_is(name_of(berth->sighting.pod), name_of(pod)))
        return; /* a replacement, which is no part of this attempt */
    replace(&berth->sighting.pod, pod);
    berth->sighting.pod_deleted = deleted;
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
    return berth->sighting.pod && !berth->sighting.pod_deleted;
}

static void on_event(json_t *event, void *data)
{
    Fleet *fleet = data;
    const char *name = text_at(event, "involvedObject.name"), *kind = text_at(event, "involvedObject.kind");
    if (!g_str_has_prefix(name, fleet->prefix))
        return;
    g_autofree char *member = g_strdup(name + strlen(fleet->prefix));
    if (text_is(kind, "Pod") && strchr(member, '-'))
        *strrchr(member, '-') = '\0';
    Berth *berth = g_hash_table_lookup(fleet->berths, member);
    if (!berth)
        return;
    Sighting *sighting = &berth->sighting;
    if (text_is(kind, "Pod")) {
        replace(&sighting->pod_event, event);
        sighting->pulling |= text_is(text_at(event, "reason"), "Pulling");
    } else if (text_is(kind, "Job")) {
        replace(&sighting->job_event, event);
        sighting->crowded =
            clock_now() < fleet->pod_left + QUOTA_LAG_S || g_hash_table_find(fleet->berths, has_pod, NULL);
    }
    notify(berth);
}

static void on_event_expired(G_GNUC_UNUSED json_t *event, G_GNUC_UNUSED void *data)
{
}

static void on_events_failed(G_GNUC_UNUSED KubeStatus status, const Error *error, void *data)
{
    const Fleet *fleet = data;
    session_say(fleet->session, "carrying on without events: %s", error->message);
}

static void on_watch_failed(G_GNUC_UNUSED KubeStatus status, const Error *error, void *data)
{
    Fleet *fleet = data;
    error_set(&fleet->failure, "%s", error->message);
    error_hint(&fleet->failure, "%s", error->hint ?: "see whether the cluster is well");
}

static gboolean on_tick(void *data)
{
    Fleet *fleet = data;
    if (kube_is_away(fleet->kube) != fleet->away && !fleet->failure) {
        fleet->away = !fleet->away;
        session_say(fleet->session,
                    fleet->away ? "the API server does not answer; the pods go on, and so does the wait"
                                : "the API server is back");
    }
    g_autoptr(GList) berths = g_hash_table_get_values(fleet->berths); /* the callbacks add more */
    for (const GList *link = berths; link; link = link->next)
        notify(link->data);
    return G_SOURCE_CONTINUE;
}

static char *run_path(const Fleet *fleet, const char *api, const char *resource)
{
    return kube_path(fleet->kube, api, "%s?labelSelector=" LABEL_RUN "%%3D%s", resource,
                     fleet->session->run_id);
}

Fleet *fleet_new(const Session *session, Kube *kube, bool events, Error **err)
{
    Fleet *fleet = g_new(Fleet, 1);
    *fleet = (Fleet){ .session = session,
                      .kube = kube,
                      .prefix = g_strconcat(NAME_PREFIX, session->run_id, "-", NULL),
                      .berths = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, berth_free),
                      .pod_left = -INFINITY,
                      .tick = g_timeout_add(TICK_MS, on_tick, fleet) };
    g_autofree char *jobs = run_path(fleet, BATCH_API, "jobs"), *pods = run_path(fleet, CORE_API, "pods");
    g_autofree char *all_events = kube_path(kube, CORE_API, "events");
    if (kube_list(kube, jobs, on_job, fleet, err) != KUBE_OK ||
        kube_list(kube, pods, on_pod, fleet, err) != KUBE_OK) {
        fleet_free(fleet);
        return NULL;
    }
    double patience = session->suite->engine.start_timeout;
    fleet->watches[0] =
        kube_watch(kube, jobs, &(KubeWatcher){ on_job, on_job_deleted, on_watch_failed, patience }, fleet);
    fleet->watches[1] =
        kube_watch(kube, pods, &(KubeWatcher){ on_pod, on_pod_deleted, on_watch_failed, patience }, fleet);
    if (events)
        fleet->watches[2] =
            kube_watch(kube, all_events,
                       &(KubeWatcher){ on_event, on_event_expired, on_events_failed, INFINITY }, fleet);
    return fleet;
}

void fleet_free(Fleet *fleet)
{
    if (!fleet)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(fleet->watches); i++)
        g_clear_pointer(&fleet->watches[i], kube_unwatch);
    g_source_remove(fleet->tick);
    g_hash_table_destroy(fleet->berths);
    error_free(fleet->failure);
    g_free(fleet->prefix);
    g_free(fleet);
}

Kube *fleet_kube(const Fleet *fleet)
{
    return fleet->kube;
}

const Error *fleet_failure(const Fleet *fleet)
{
    return fleet->failure;
}

Sighting *fleet_follow(Fleet *fleet, const char *member, void (*changed)(void *data), void *data)
{
    Sighting *sighting = &berth_for(fleet, member)->sighting;
    sighting->changed = changed;
    sighting->data = data;
    return sighting;
}

const json_t *fleet_job(const Fleet *fleet, const char *member)
{
    const Berth *berth = g_hash_table_lookup(fleet->berths, member);
    return berth && !berth->dismissed && !berth->sighting.job_deleted ? berth->sighting.job : NULL;
}

static void on_deleted(KubeStatus status, G_GNUC_UNUSED json_t *reply, const Error *error, void *data)
{
    Berth *berth = data;
    berth->deletion = NULL;
    if (status != KUBE_OK && status != KUBE_NOT_FOUND)
        session_say(berth->fleet->session, "cannot delete the Job %s%s: %s", berth->fleet->prefix,
                    berth->member, error->message);
}

void fleet_delete_job(Fleet *fleet, const char *member)
{
    Berth *berth = berth_for(fleet, member);
    g_autofree char *path =
        kube_path(fleet->kube, BATCH_API, "jobs/%s%s?propagationPolicy=Background", fleet->prefix, member);
    if (!berth->deletion && !berth->sighting.job_deleted)
        berth->deletion =
            kube_call(fleet->kube, &(KubeRequest){ "DELETE", path, .seconds = DELETE_S }, on_deleted, berth);
}

void fleet_dismiss(Fleet *fleet, const char *member)
{
    Berth *berth = berth_for(fleet, member);
    berth->dismissed = true;
    berth->sighting.changed = NULL;
    fleet_delete_job(fleet, member);
}

void fleet_spare(Fleet *fleet, const char *member)
{
    Berth *berth = berth_for(fleet, member);
    berth->spared = true;
    berth->sighting.changed = NULL;
}

static gboolean is_stray(G_GNUC_UNUSED void *member, void *value, G_GNUC_UNUSED void *data)
{
    const Berth *berth = value;
    return berth->sighting.job && !berth->dismissed && !berth->spared && !berth->sighting.changed;
}

void fleet_dismiss_strays(Fleet *fleet)
{
    for (const Berth *berth; (berth = g_hash_table_find(fleet->berths, is_stray, NULL));)
        fleet_dismiss(fleet, berth->member);
}

static gboolean is_undismissed(G_GNUC_UNUSED void *member, void *value, G_GNUC_UNUSED void *data)
{
    const Berth *berth = value;
    return !berth->dismissed && (berth->spared || berth->sighting.job);
}

bool fleet_holds_results(const Fleet *fleet)
{
    return g_hash_table_find(fleet->berths, is_undismissed, NULL);
}

static void count_leaving(json_t *pod, void *count)
{
    *(int *)count += !node_has_gone_silent(pod);
}

void fleet_await_departure(const Fleet *fleet)
{
    g_autofree char *pods = run_path(fleet, CORE_API, "pods");
    for (double deadline = clock_now() + DEPARTURE_S; clock_now() < deadline;
         g_usleep(1000UL * DEPARTURE_POLL_MS)) {
        int leaving = 0;
        if (kube_list(fleet->kube, pods, count_leaving, &leaving, NULL) != KUBE_OK || !leaving)
            return;
    }
}
