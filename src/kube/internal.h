/* What the files of the client share. */
#pragma once

#include "base/os/curl.h"
#include "kube/turns.h"

#include <sys/types.h>

/* The state of kube_has_caught_up's requests. Times are on clock_now's scale. */
typedef struct {
    struct KubeCall *call;
    double asked; /* when the latest was sent */
    double known; /* everything that the server sent before this time has arrived */
    /* Once the latest is answered, the time by which anything delayed with it will have arrived too;
     * otherwise 0. */
    double caught_up;
} Presence;

struct Kube {
    Pool *pool;
    const char *program, *context, *namespace, *server, *version;
    const char *socket;
    bool old_client; /* it is from before 1.23, and its proxy cannot keep the path of a server's address */
    pid_t proxy;
    int lifeline;     /* the proxy ends when this pipe closes */
    int banner;       /* the proxy's standard output */
    double outage_at; /* when the server last failed to answer */
    bool silent;      /* and it has not answered since */
    CURL *blocking;   /* kept between requests, for its connection */
    struct Calls *calls;
    Turns *turns[TURNS_KINDS];
    Presence presence;
};

void calls_free(struct Calls *calls);

/* One request, through all its tries. */
typedef struct {
    Kube *kube;
    CURL *curl; /* NULL until it is attached */
    struct curl_slist *headers;
    char *url, *method, *sent;
    const char *const *unread;
    char *what; /* "GET /api/v1/nodes" */
    GString *body;
    double seconds, began, deadline, backoff, retry_after;
    bool once;
    bool contended; /* this try was refused only because of what others were doing at the time */
    /* The deadline has been extended once, because this process was suspended when it passed. */
    bool overslept;
} Exchange;

void exchange_init(Exchange *exchange, Kube *kube, const KubeRequest *request);
void exchange_attach(Exchange *exchange, CURL *curl); /* its deadline counts from now */
size_t exchange_receive(Exchange *exchange, const char *bytes,
                        size_t size); /* returns what libcurl expects */
void exchange_clear(Exchange *exchange);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exchange, exchange_clear)

void exchange_begin_try(Exchange *exchange);
bool exchange_accepted(const Exchange *exchange); /* the reply so far has a status of 2xx */

/* Judges the try that ended with CODE. PAUSE gets the seconds to wait before another, or 0 for none. */
KubeStatus exchange_end_try(Exchange *exchange, CURLcode code, double *pause, Error **err);
KubeStatus exchange_parse(Exchange *exchange, json_t **reply, Error **err);

/* The request for the page of the collection at PATH that follows TOKEN, which may be NULL. */
char *page_path(const char *path, const char *token);
const char *page_token(const json_t *page); /* NULL after the last */
