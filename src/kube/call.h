/* Requests and watches on the default main loop. No callback comes from inside one of these functions, and
 * any callback may start or cancel calls and watches, its own included. */
#pragma once

#include "kube/kube.h"

typedef struct KubeCall KubeCall;

/* The call has already been freed when this is called. REPLY is NULL unless STATUS is KUBE_OK and the body is
 * JSON. */
typedef void KubeDone(KubeStatus status, json_t *reply, const Error *error, void *data);

/* DONE may be NULL. Ctrl-C does not end a call. Only a few calls are under way at a time (turns.h), and
 * waiting for a turn does not count against a call's deadline. */
KubeCall *kube_call(Kube *kube, const KubeRequest *request, KubeDone *done, void *data);

/* As kube_call, but hands the reply to SINK as it arrives, as for a followed log. There are no retries once
 * any of it has arrived. */
typedef void KubeSink(const char *bytes, size_t size, void *data);
KubeCall *kube_stream(Kube *kube, const KubeRequest *request, KubeSink *sink, KubeDone *done, void *data);

/* No callback follows. */
void kube_cancel(KubeCall *call);

/* Whether it has yet to be sent for the first time. */
bool kube_call_is_queued(const KubeCall *call);

/* Whether everything that the server had sent by SINCE, a time of clock_now, has had the chance to arrive.
 * Finding out takes a request, so call this again until it returns true. */
bool kube_has_caught_up(Kube *kube, double since);

/* Whether the request of kube_has_caught_up is taking long. */
bool kube_is_slow(const Kube *kube);

typedef struct KubeWatch KubeWatch;

typedef struct {
    /* Called for each existing object, and then for each change. */
    void (*changed)(json_t *object, void *data);
    /* Gets the object's last known state. If this is NULL the watch keeps no objects, and so reports
     * unchanged ones again whenever it has to list afresh. */
    void (*deleted)(json_t *object, void *data);
    /* It was refused, or the server has been away for PATIENCE seconds. No callback follows. */
    void (*failed)(KubeStatus status, const Error *error, void *data);
    double patience;
    const char *const *unread; /* as in a KubeRequest */
} KubeWatcher;

/* Follows the collection at PATH through dropped connections, expired versions and restarts. */
KubeWatch *kube_watch(Kube *kube, const char *path, const KubeWatcher *watcher, void *data);
void kube_unwatch(KubeWatch *watch);
