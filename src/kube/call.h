/* Requests and watches on the default main loop. No callback comes from inside one of these functions, and
 * any callback may start or cancel calls and watches, its own included. */
#pragma once

#include "kube/kube.h"

typedef struct KubeCall KubeCall;

/* The call is gone once this is entered. REPLY is NULL unless it is JSON and STATUS is KUBE_OK. */
typedef void KubeDone(KubeStatus status, json_t *reply, const Error *error, void *data);

/* DONE may be NULL. Ctrl-C does not end a call. Only a few are under way at a time (turns.h), and the time
 * for which one waits for its turn is no part of its seconds. */
KubeCall *kube_call(Kube *kube, const KubeRequest *request, KubeDone *done, void *data);

/* Hands the reply to SINK as it comes, as for a followed log. Once some has come there are no retries. */
typedef void KubeSink(const char *bytes, size_t size, void *data);
KubeCall *kube_stream(Kube *kube, const KubeRequest *request, KubeSink *sink, KubeDone *done, void *data);

/* No callback follows. */
void kube_cancel(KubeCall *call);

/* Whether it has yet to be sent for the first time. */
bool kube_call_is_queued(const KubeCall *call);

/* Whether all that the server had to tell at SINCE, a time of clock_now, has had the chance to arrive. This
 * takes a request of its own, so ask again until it is true. */
bool kube_has_caught_up(Kube *kube, double since);

/* Whether that request is taking long. */
bool kube_is_slow(const Kube *kube);

typedef struct KubeWatch KubeWatch;

typedef struct {
    void (*changed)(json_t *object, void *data); /* once for each that exists, and then for each change */
    /* With its last known state. Without this callback no object is kept, and one that has not changed is
     * told again whenever the watch has to start afresh. */
    void (*deleted)(json_t *object, void *data);
    /* It was refused, or the server has been away for PATIENCE seconds. No callback follows. */
    void (*failed)(KubeStatus status, const Error *error, void *data);
    double patience;
    const char *const *unread; /* as in a KubeRequest */
} KubeWatcher;

/* Follows the collection at PATH through dropped connections, expired versions and restarts. */
KubeWatch *kube_watch(Kube *kube, const char *path, const KubeWatcher *watcher, void *data);
void kube_unwatch(KubeWatch *watch);
