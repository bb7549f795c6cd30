/* List, then watch from the list's version; list again whenever that version has expired. */
#include "kube/call.h"

#include "base/data/json-prune.h"
#include "base/os/file.h"
#include "base/text.h"
#include "kube/internal.h"

/* The server is asked to end each watch this soon, so that a connection that died silently is noticed. */
#define ROUND_S 120
#define PAUSE_MS 500

struct KubeWatch {
    Kube *kube;
    char *path;
    KubeWatcher watcher;
    void *data;
    KubeCall *call;
    guint pause;
    char *version;  /* NULL until a list is complete */
    json_t *known;  /* the objects, by uid */
    json_t *listed; /* likewise, from the pages of a list so far */
    GString *partial;
    bool telling, ended; /* a callback is running, and has asked for the end */
};

static void begin(KubeWatch *watch);

static void set_version(KubeWatch *watch, const json_t *object)
{
    g_free(watch->version);
    watch->version = g_strdup(json_text_at(object, "metadata.resourceVersion"));
}

/* Returns false if the callback ended the watch. */
static bool tell(KubeWatch *watch, void (*callback)(json_t *, void *), json_t *object)
{
    watch->telling = true;
    callback(object, watch->data);
    watch->telling = false;
    if (!watch->ended)
        return true;
    kube_unwatch(watch);
    return false;
}

static gboolean on_pause_over(void *data)
{
    KubeWatch *watch = data;
    watch->pause = 0;
    begin(watch);
    return G_SOURCE_REMOVE;
}

static void begin_soon(KubeWatch *watch)
{
    watch->pause = g_timeout_add(PAUSE_MS, on_pause_over, watch);
}

/* Returns false if the stream is not to be read further. */
static bool take_event(KubeWatch *watch, const json_t *event)
{
    const char *type = json_text_at(event, "type");
    json_t *object = json_object_get(event, "object");
    const char *uid = json_text_at(object, "metadata.uid");
    if (!type || text_is(type, "ERROR")) {
        g_clear_pointer(&watch->call, kube_cancel);
        set_version(watch, NULL);
        begin_soon(watch);
        return false;
    }
    set_version(watch, object);
    if (!uid || text_is(type, "BOOKMARK"))
        return true;
    if (text_is(type, "DELETED")) {
        json_object_del(watch->known, uid);
        return !watch->watcher.deleted || tell(watch, watch->watcher.deleted, object);
    }
    if (watch->watcher.deleted)
        json_object_set(watch->known, uid, object);
    return tell(watch, watch->watcher.changed, object);
}

static void on_bytes(const char *bytes, size_t size, void *data)
{
    KubeWatch *watch = data;
    for (const char *end; (end = memchr(bytes, '\n', size)); size -= end + 1 - bytes, bytes = end + 1) {
        g_string_append_len(watch->partial, bytes, end - bytes);
        size_t length = watch->partial->len;
        if (watch->watcher.unread)
            length = json_prune(watch->partial->str, length, watch->watcher.unread);
        json_auto_t *event = json_loadb(watch->partial->str, length, 0, NULL);
        g_string_truncate(watch->partial, 0);
        if (!take_event(watch, event))
            return;
    }
    if (g_string_append_len(watch->partial, bytes, (gssize)size)->len > KUBE_MOST_REPLY_MIB * MIB)
        take_event(watch, NULL);
}

/* After any failure the collection is listed again, which either recovers or fails with the cause. */
static void on_round_over(KubeStatus status, G_GNUC_UNUSED json_t *reply, const Error *error, void *data)
{
    KubeWatch *watch = data;
    watch->call = NULL;
    if (status == KUBE_FORBIDDEN) {
        watch->watcher.failed(status, error, watch->data);
        return;
    }
    if (status != KUBE_OK)
        set_version(watch, NULL);
    begin_soon(watch);
}

/* Tells how the complete list differs from what was known. */
static bool reconcile(KubeWatch *watch)
{
    json_auto_t *before = watch->known, *now = g_steal_pointer(&watch->listed);
    watch->known = json_incref(now);
    const char *uid;
    json_t *object;
    json_object_foreach(before, uid, object)
        if (!json_object_get(now, uid) && !tell(watch, watch->watcher.deleted, object))
            return false;
    json_object_foreach(now, uid, object)
        if (!json_equal(json_at(json_object_get(before, uid), "metadata.resourceVersion"),
                        json_at(object, "metadata.resourceVersion")) &&
            !tell(watch, watch->watcher.changed, object))
            return false;
    return true;
}

static void request_page(KubeWatch *watch, const char *token);

static void on_page(KubeStatus status, json_t *page, const Error *error, void *data)
{
    KubeWatch *watch = data;
    watch->call = NULL;
    if (status == KUBE_EXPIRED) {
        begin_soon(watch);
        return;
    }
    g_autoptr(Error) garbled = NULL;
    if (status == KUBE_OK && !json_text_at(page, "metadata.resourceVersion"))
        error_set(&garbled, "the reply to GET %s is not a list", watch->path);
    if (error || garbled) {
        watch->watcher.failed(error ? status : KUBE_UNREACHABLE, error ?: garbled, watch->data);
        return;
    }
    size_t i;
    json_t *item, *items = json_object_get(page, "items");
    json_array_foreach(items, i, item)
        if (watch->watcher.deleted)
            json_object_set(watch->listed, json_text_at(item, "metadata.uid"), item);
        else if (!tell(watch, watch->watcher.changed, item))
            return;
    if (page_token(page)) {
        request_page(watch, page_token(page));
    } else if (reconcile(watch)) {
        set_version(watch, page);
        begin(watch);
    }
}

static void request_page(KubeWatch *watch, const char *token)
{
    g_autofree char *path = page_path(watch->path, token);
    KubeRequest request = {
        .path = path, .seconds = watch->watcher.patience, .unqueued = true, .unread = watch->watcher.unread
    };
    watch->call = kube_call(watch->kube, &request, on_page, watch);
}

static void begin(KubeWatch *watch)
{
    if (!watch->version) {
        json_decref(watch->listed);
        watch->listed = json_object();
        request_page(watch, NULL);
        return;
    }
    g_autofree char *from = kube_query(watch->path, "resourceVersion", watch->version);
    g_autofree char *path =
        g_strdup_printf("%s&watch=1&allowWatchBookmarks=true&timeoutSeconds=%d", from, ROUND_S);
    g_string_truncate(watch->partial, 0);
    KubeRequest request = { .path = path, .seconds = ROUND_S + 15, .once = true, .unqueued = true };
    watch->call = kube_stream(watch->kube, &request, on_bytes, on_round_over, watch);
}

KubeWatch *kube_watch(Kube *kube, const char *path, const KubeWatcher *watcher, void *data)
{
    KubeWatch *watch = g_new(KubeWatch, 1);
    *watch = (KubeWatch){ .kube = kube,
                          .path = g_strdup(path),
                          .watcher = *watcher,
                          .data = data,
                          .known = json_object(),
                          .partial = g_string_new(NULL) };
    begin(watch);
    return watch;
}

void kube_unwatch(KubeWatch *watch)
{
    watch->ended = true;
    if (watch->telling)
        return;
    if (watch->call)
        kube_cancel(watch->call);
    if (watch->pause)
        g_source_remove(watch->pause);
    json_decref(watch->known);
    json_decref(watch->listed);
    g_string_free(watch->partial, TRUE);
    g_free(watch->version);
    g_free(watch->path);
    g_free(watch);
}
