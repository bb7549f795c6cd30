/* Drives libcurl's multi interface from GLib's main loop. */
#include "kube/call.h"

#include "kube/internal.h"

#include <glib-unix.h>

typedef struct Calls {
    CURLM *multi;
    guint timer;
    GQueue active; /* of KubeCall: those that libcurl has */
} Calls;

struct KubeCall {
    Exchange exchange;
    Calls *calls;
    KubeSink *sink;
    KubeDone *done;
    void *data;
    guint pause;
    bool finished; /* this try has, with CODE */
    CURLcode code;
};

static void begin_try(KubeCall *call)
{
    call->finished = false;
    exchange_begin_try(&call->exchange);
    g_queue_push_tail(&call->calls->active, call);
    curl_multi_add_handle(call->calls->multi, call->exchange.curl);
}

static void withdraw(KubeCall *call)
{
    if (g_queue_remove(&call->calls->active, call))
        curl_multi_remove_handle(call->calls->multi, call->exchange.curl);
}

static gboolean on_pause_over(void *data)
{
    KubeCall *call = data;
    call->pause = 0;
    begin_try(call);
    return G_SOURCE_REMOVE;
}

static void end_try(KubeCall *call)
{
    g_autoptr(Error) error = NULL;
    double pause;
    KubeStatus status = exchange_end_try(&call->exchange, call->code, &pause, &error);
    if (pause > 0) {
        withdraw(call);
        call->pause = g_timeout_add((guint)(1000 * pause), on_pause_over, call);
        return;
    }
    json_auto_t *reply = NULL;
    if (status == KUBE_OK && !call->sink)
        exchange_parse(&call->exchange, &reply, NULL);
    KubeDone *done = call->done;
    void *data = call->data;
    kube_cancel(call);
    if (done)
        done(status, reply, error, data);
}

static bool has_bytes_to_stream(const KubeCall *call)
{
    return call->sink && call->exchange.body->len && exchange_accepted(&call->exchange);
}

static int compare_due(const void *item, G_GNUC_UNUSED const void *unused)
{
    const KubeCall *call = item;
    return !call->finished && !has_bytes_to_stream(call);
}

/* Callbacks run here, outside libcurl's own, and each may change the queue: hence a fresh search. */
static void advance(Calls *calls, curl_socket_t fd, int events)
{
    int count;
    curl_multi_socket_action(calls->multi, fd, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(calls->multi, &count));) {
        KubeCall *call;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (char **)&call);
        call->finished = true;
        call->code = message->data.result;
    }
    for (GList *due; (due = g_queue_find_custom(&calls->active, NULL, compare_due));) {
        KubeCall *call = due->data;
        if (has_bytes_to_stream(call)) {
            g_autoptr(GString) bytes = call->exchange.body;
            call->exchange.body = g_string_new(NULL);
            call->exchange.once = true;
            call->sink(bytes->str, bytes->len, call->data);
        } else {
            end_try(call);
        }
    }
}

static gboolean on_socket_ready(int fd, GIOCondition condition, void *data)
{
    advance(data, fd,
            (condition & (G_IO_IN | G_IO_HUP) ? CURL_CSELECT_IN : 0) |
                (condition & G_IO_OUT ? CURL_CSELECT_OUT : 0) |
                (condition & G_IO_ERR ? CURL_CSELECT_ERR : 0));
    return G_SOURCE_CONTINUE;
}

static int on_socket_wanted(G_GNUC_UNUSED CURL *curl, curl_socket_t fd, int what, void *data, void *source)
{
    Calls *calls = data;
    if (source)
        g_source_remove(GPOINTER_TO_UINT(source));
    if (what != CURL_POLL_REMOVE) {
        GIOCondition wanted = (what & CURL_POLL_IN ? G_IO_IN : 0) | (what & CURL_POLL_OUT ? G_IO_OUT : 0);
        guint id = g_unix_fd_add(fd, wanted, on_socket_ready, calls);
        curl_multi_assign(calls->multi, fd, GUINT_TO_POINTER(id));
    }
    return 0;
}

static gboolean on_timer(void *data)
{
    Calls *calls = data;
    calls->timer = 0;
    advance(calls, CURL_SOCKET_TIMEOUT, 0);
    return G_SOURCE_REMOVE;
}

static int on_timer_wanted(G_GNUC_UNUSED CURLM *multi, long ms, void *data)
{
    Calls *calls = data;
    if (calls->timer)
        g_source_remove(calls->timer);
    calls->timer = ms < 0 ? 0 : g_timeout_add((guint)ms, on_timer, calls);
    return 0;
}

static Calls *calls_new(void)
{
    Calls *calls = g_new0(Calls, 1);
    calls->multi = curl_multi_init();
    curl_multi_setopt(calls->multi, CURLMOPT_SOCKETFUNCTION, on_socket_wanted);
    curl_multi_setopt(calls->multi, CURLMOPT_SOCKETDATA, calls);
    curl_multi_setopt(calls->multi, CURLMOPT_TIMERFUNCTION, on_timer_wanted);
    curl_multi_setopt(calls->multi, CURLMOPT_TIMERDATA, calls);
    return calls;
}

void calls_free(Calls *calls)
{
    if (!calls)
        return;
    curl_multi_cleanup(calls->multi);
    if (calls->timer)
        g_source_remove(calls->timer);
    g_free(calls);
}

KubeCall *kube_stream(Kube *kube, const KubeRequest *request, KubeSink *sink, KubeDone *done, void *data)
{
    if (!kube->calls)
        kube->calls = calls_new();
    KubeCall *call = g_new(KubeCall, 1);
    *call = (KubeCall){ .calls = kube->calls, .sink = sink, .done = done, .data = data };
    exchange_init(&call->exchange, kube, curl_easy_init(), request);
    curl_easy_setopt(call->exchange.curl, CURLOPT_PRIVATE, call);
    begin_try(call);
    return call;
}

KubeCall *kube_call(Kube *kube, const KubeRequest *request, KubeDone *done, void *data)
{
    return kube_stream(kube, request, NULL, done, data);
}

void kube_cancel(KubeCall *call)
{
    withdraw(call);
    if (call->pause)
        g_source_remove(call->pause);
    curl_easy_cleanup(call->exchange.curl);
    exchange_clear(&call->exchange);
    g_free(call);
}
