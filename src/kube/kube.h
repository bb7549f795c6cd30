/* A Kubernetes API client. It talks to `kubectl proxy` on a private socket, so every way of logging in that
 * a kubeconfig knows works. The requests here block; kube/call.h has those for the main loop. */
#pragma once

#include "base/data/json.h"

typedef struct Kube Kube;

/* Any of these may be NULL, for the kubeconfig's choice. */
typedef struct {
    const char *program; /* kubectl, or failing that oc */
    const char *context, *namespace;
    const char *const *args; /* more of the program's global options, such as --as */
    const char *const *env;
} KubeOptions;

/* Fails unless the API server answers. The proxy ends with this process, however that ends. */
Kube *kube_open(const KubeOptions *options, Error **err);
void kube_close(Kube *kube); /* every call and watch must have ended */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kube, kube_close)

const char *kube_context(const Kube *kube);
const char *kube_namespace(const Kube *kube);
const char *kube_server(const Kube *kube);  /* its URL; NULL without a kubeconfig */
const char *kube_version(const Kube *kube); /* the server's: "v1.34.3" */

/* Whether the server is failing to answer, or came back only a moment ago. */
bool kube_is_away(const Kube *kube);

typedef enum {
    KUBE_OK,
    KUBE_FORBIDDEN,   /* by RBAC; the error's hint names the missing rule, and its file in deploy/ */
    KUBE_NOT_FOUND,   /* the object, or its whole API */
    KUBE_EXISTS,      /* what was to be created is there already */
    KUBE_EXPIRED,     /* a resource version or a page token is too old */
    KUBE_REFUSED,     /* invalid, denied by admission, or not logged in */
    KUBE_UNREACHABLE, /* no usable answer by the deadline */
    KUBE_INTERRUPTED,
} KubeStatus;

enum { KUBE_REQUEST_S = 30, KUBE_MOST_REPLY_MIB = 256 };

/* Throttling, server errors, outages and conflicts over a quota are retried until the deadline. A POST may
 * therefore arrive twice, so give what it creates a fixed name, and expect KUBE_EXISTS. */
typedef struct {
    const char *method; /* NULL for GET */
    const char *path;   /* with its query: "/api/v1/nodes?labelSelector=a%3Db" */
    const json_t *body;
    const char *content_type; /* NULL for application/json */
    const char *header;       /* one more, such as "Accept: ..." */
    double seconds;           /* for all tries together; 0 for KUBE_REQUEST_S; may be infinity */
    bool once;                /* no retries */
    bool cleanup;             /* carries on after Ctrl-C */
    /* On the main loop, it does not wait for a turn, because such requests are few or the caller has taken a
     * turn itself. */
    bool unqueued;
    bool unparsed;             /* on the main loop, only the status of the reply is wanted */
    const char *const *unread; /* the keys to leave out of the reply, as for json_prune. It is not copied */
} KubeRequest;

/* REPLY, which may be NULL, gets a new reference on KUBE_OK. ERR is set otherwise. */
KubeStatus kube_request(Kube *kube, const KubeRequest *request, json_t **reply, Error **err);
KubeStatus kube_get(Kube *kube, const char *path, json_t **reply, Error **err);

/* Hands each item of the collection at PATH, which may have a query, to VISIT. Only one page is in memory at
 * a time, so VISIT takes a reference to what it keeps. Items have no "kind". */
typedef void KubeVisit(json_t *item, void *data);
KubeStatus kube_list(Kube *kube, const char *path, KubeVisit *visit, void *data, Error **err);
KubeStatus kube_list_without(Kube *kube, const char *path, const char *const *unread, KubeVisit *visit,
                             void *data, Error **err);

/* API/namespaces/NAMESPACE/ and the formatted rest: kube_path(kube, "/api/v1", "pods/%s", name). */
char *kube_path(const Kube *kube, const char *api, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* PATH with KEY=VALUE, escaped, added to its query; unchanged if VALUE is NULL. The caller frees both. */
char *kube_query(const char *path, const char *key, const char *value);
