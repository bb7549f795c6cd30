#include "engine/kubernetes/lease.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "engine/kubernetes/object.h"
#include "engine/kubernetes/patch.h"
#include "kube/call.h"

#include <sys/stat.h>

enum { RENEW_S = 30, STALE_S = 300, CLEANUP_S = 15 };

#define NOTE_PROCESS "seatrial/process"
#define NOTE_DIRECTORY "seatrial/directory"
#define NOTE_INSTALLED "seatrial/installed"
#define MERGE_PATCH "application/merge-patch+json"

struct Lease {
    Kube *kube;
    json_t *object;
    char *path;
    double renewed;
    guint timer;
    KubeCall *renewal;
};

static const char *note_of(const json_t *lease, const char *key)
{
    return json_string_value(json_object_get(json_at(lease, "metadata.annotations"), key)) ?: "";
}

/* Returns a name for this boot and PID namespace. The process ID in a Lease can be checked only from the same
 * boot and namespace. */
static char *process_scope(void)
{
    struct stat pids = { 0 };
    stat("/proc/self/ns/pid", &pids);
    g_autofree char *boot = file_value("/proc/sys/kernel/random/boot_id");
    return g_strdup_printf("%s/%lu/", boot ?: g_get_host_name(), (unsigned long)pids.st_ino);
}

static json_t *heartbeat(void)
{
    g_autofree char *now = text_date(clock_date());
    g_autofree char *micro = g_strdup_printf("%.*s.000000Z", (int)strlen(now) - 1, now);
    return json_pack("{s{ss}}", "spec", "renewTime", micro);
}

static json_t *lease_object(const char *name, const Session *session)
{
    g_autofree char *scope = process_scope(), *process = g_strdup_printf("%s%d", scope, getpid());
    json_t *lease = json_pack("{ss ss s{ss s{ss ss} s{ss ss}} s{so si}}", "apiVersion",
                              "coordination.k8s.io/v1", "kind", "Lease", "metadata", "name", name, "labels",
                              LABEL_OURS, "seatrial", LABEL_RUN, session->run_id, "annotations", NOTE_PROCESS,
                              process, NOTE_DIRECTORY, session->identity ?: "", "spec", "holderIdentity",
                              json_text(g_get_host_name()), "leaseDurationSeconds", STALE_S);
    json_auto_t *beat = heartbeat();
    patch_apply(lease, beat);
    return lease;
}

static void on_renewed(G_GNUC_UNUSED KubeStatus status, G_GNUC_UNUSED json_t *reply,
                       G_GNUC_UNUSED const Error *error, void *data)
{
    Lease *lease = data;
    lease->renewal = NULL;
}

static gboolean on_renewal_due(void *data)
{
    Lease *lease = data;
    json_auto_t *beat = heartbeat();
    if (!lease->renewal)
        lease->renewal = kube_call(
            lease->kube, &(KubeRequest){ "PATCH", lease->path, beat, MERGE_PATCH, .unqueued = true },
            on_renewed, lease);
    return G_SOURCE_CONTINUE;
}

void lease_renew_if_due(Lease *lease)
{
    if (clock_now() < lease->renewed + RENEW_S)
        return;
    json_auto_t *beat = heartbeat();
    kube_request(lease->kube, &(KubeRequest){ "PATCH", lease->path, beat, MERGE_PATCH }, NULL, NULL);
    lease->renewed = clock_now();
}

static double seconds_since_renewal(const json_t *lease)
{
    g_autoptr(GDateTime) renewed = g_date_time_new_from_iso8601(text_at(lease, "spec.renewTime"), NULL);
    return clock_date() - (renewed ? (double)g_date_time_to_unix(renewed) : 0);
}

static bool holder_lives(const json_t *lease)
{
    g_autofree char *scope = process_scope();
    const char *process = note_of(lease, NOTE_PROCESS);
    long pid;
    if (!g_str_has_prefix(process, scope) || !count_parse(process + strlen(scope), 1, G_MAXINT, &pid, NULL))
        return seconds_since_renewal(lease) < STALE_S;
    g_autofree char *stat = file_value("/proc/%ld/stat", pid);
    return stat && strstr(stat, "(seatrial") && !strstr(stat, ") Z ");
}

/* Returns the run's Lease, or NULL if it has none. It is read with an empty patch, which saves needing the
 * right to get Leases. */
static json_t *read_lease(Kube *kube, const char *run_id)
{
    g_autofree char *path = kube_path(kube, LEASE_API, "leases/" NAME_PREFIX "%s", run_id);
    json_auto_t *nothing = json_object();
    json_t *lease = NULL;
    kube_request(kube, &(KubeRequest){ "PATCH", path, nothing, MERGE_PATCH }, &lease, NULL);
    return lease;
}

bool lease_is_abandoned(Kube *kube, const char *run_id)
{
    json_auto_t *lease = read_lease(kube, run_id);
    return lease && !holder_lives(lease);
}

/* An earlier runner in this same directory must have gone, since we hold the lock on its journal. Only a live
 * runner in a copy of the directory is refused. */
static bool may_take_over(Kube *kube, const Session *session, Error **err)
{
    json_auto_t *lease = read_lease(kube, session->run_id);
    const char *directory = note_of(lease, NOTE_DIRECTORY);
    if (!*directory || text_is(directory, session->identity) || !holder_lives(lease))
        return true;
    g_autofree char *holder = text_excerpt(text_at(lease, "spec.holderIdentity"), 64);
    error_set(err, "a seatrial on %s has taken this run's pods over, from a copy of its directory", holder);
    return error_hint(err, "wait for that one to end");
}

Lease *lease_acquire(Kube *kube, const Session *session, Error **err)
{
    g_autofree char *name = g_strconcat(NAME_PREFIX, session->run_id, NULL),
                    *all = kube_path(kube, LEASE_API, "leases");
    g_autofree char *path = g_strconcat(all, "/", name, NULL);
    json_auto_t *wanted = lease_object(name, session);
    json_t *object = NULL;
    g_autoptr(Error) failure = NULL;
    if (kube_request(kube, &(KubeRequest){ "POST", all, wanted }, &object, &failure) == KUBE_EXISTS &&
        may_take_over(kube, session, &failure))
        kube_request(kube, &(KubeRequest){ "PATCH", path, wanted, MERGE_PATCH }, &object, &failure);
    if (!object) {
        *err = g_steal_pointer(&failure);
        return NULL;
    }
    Lease *lease = g_new(Lease, 1);
    *lease = (Lease){ kube, object, g_steal_pointer(&path), clock_now(),
                      g_timeout_add_seconds(RENEW_S, on_renewal_due, lease) };
    return lease;
}

void lease_free(Lease *lease)
{
    if (!lease)
        return;
    g_source_remove(lease->timer);
    g_clear_pointer(&lease->renewal, kube_cancel);
    json_decref(lease->object);
    g_free(lease->path);
    g_free(lease);
}

void lease_adopt(const Lease *lease, json_t *object)
{
    json_object_set_new(json_object_get(object, "metadata"), "ownerReferences",
                        json_pack("[{ss ss ss ss}]", "apiVersion", "coordination.k8s.io/v1", "kind", "Lease",
                                  "name", name_of(lease->object), "uid",
                                  text_at(lease->object, "metadata.uid")));
}

bool lease_note_installed(Lease *lease, json_t *object, const char *path, Error **err)
{
    json_auto_t *mark =
        json_pack("{s{s{ss}}}", "metadata", "labels", LABEL_RUN, label_of(lease->object, LABEL_RUN));
    patch_apply(object, mark);
    /* It goes at the front, so that objects are removed in the reverse order of their creation. */
    g_autofree char *paths = g_strconcat(path, " ", note_of(lease->object, NOTE_INSTALLED), NULL);
    json_auto_t *note = json_pack("{s{s{ss}}}", "metadata", "annotations", NOTE_INSTALLED, g_strchomp(paths));
    patch_apply(lease->object, note);
    return kube_request(lease->kube, &(KubeRequest){ "PATCH", lease->path, note, MERGE_PATCH }, NULL, err) ==
           KUBE_OK;
}

static bool delete_object(Kube *kube, const char *path, Error **err)
{
    g_autofree char *cascading = kube_query(path, "propagationPolicy", "Background");
    KubeRequest request = { "DELETE", cascading, .seconds = CLEANUP_S, .cleanup = true };
    KubeStatus status = kube_request(kube, &request, NULL, err);
    return status == KUBE_OK || status == KUBE_NOT_FOUND;
}

/* Anyone who can write a Lease can list any path in it, so an object is deleted only if its own label names
 * the run. */
static bool uninstall(Kube *kube, const char *path, const char *run_id, Error **err)
{
    json_auto_t *object = NULL;
    if (!g_str_has_prefix(path, "/api"))
        return true;
    KubeStatus status = kube_request(
        kube, &(KubeRequest){ .path = path, .seconds = CLEANUP_S, .cleanup = true }, &object, err);
    if (status != KUBE_OK)
        return status == KUBE_NOT_FOUND;
    return !*run_id || !text_is(label_of(object, LABEL_RUN), run_id) || delete_object(kube, path, err);
}

static bool remove_run(Kube *kube, const json_t *lease, Error **err)
{
    g_autoptr(Error) failure = NULL;
    g_auto(GStrv) installed = g_strsplit(note_of(lease, NOTE_INSTALLED), " ", 0);
    bool fine = true;
    for (char **path = installed; fine && *path; path++)
        fine = uninstall(kube, *path, label_of(lease, LABEL_RUN), &failure);
    g_autofree char *path = kube_path(kube, LEASE_API, "leases/%s", name_of(lease));
    if (fine && delete_object(kube, path, &failure))
        return true;
    *err = g_steal_pointer(&failure);
    return false;
}

bool lease_end(Lease *lease, Error **err)
{
    return remove_run(lease->kube, lease->object, err);
}

static void keep(json_t *item, void *items)
{
    json_array_append(items, item);
}

bool leases_clean(const Session *session, Kube *kube, int *count, Error **err)
{
    g_autofree char *all = kube_path(kube, LEASE_API, "leases");
    g_autofree char *path = kube_query(all, "labelSelector", LABEL_OURS "=seatrial," LABEL_RUN);
    json_auto_t *leases = json_array();
    if (kube_list(kube, path, keep, leases, err) != KUBE_OK)
        return false;
    EACH_JSON(lease, leases) {
        g_autofree char *holder = text_excerpt(text_at(lease, "spec.holderIdentity"), 64);
        const char *run = label_of(lease, LABEL_RUN);
        if (holder_lives(lease)) {
            session_say(session, "leaving run %s: its runner on %s was alive %s ago", run, holder,
                        duration_rounded(MAX(1, seconds_since_renewal(lease))).text);
            continue;
        }
        if (!session->dry && !remove_run(kube, lease, err))
            return error_prefix(err, "cannot remove run %s", run);
        session_say(session, "%s the objects of run %s, from %s, in the namespace %s",
                    session->dry ? "would remove" : "removed", run, holder, kube_namespace(kube));
        ++*count;
    }
    return true;
}
