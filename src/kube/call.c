/* Drives libcurl's multi interface from GLib's main loop. */
#include "kube/call.h"

#include "base/os/alarm.h"
#include "kube/internal.h"

#include <glib-unix.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { EVENTS_AT_ONCE = 64 };

typedef struct Calls {
    CURLM *multi;
    int epoll; /* of libcurl's sockets */
    guint watch;
    Alarm timer;
    GString *streamed; /* what a sink was last given, which must outlast a call that it cancels */
    GQueue due;        /* of KubeCall: those that have bytes to stream, or whose try has finished */
} Calls;

struct KubeCall {
    Exchange exchange;
    Calls *calls;
    KubeSink *sink;
    KubeDone *done;
    void *data;
    /* A call keeps its slot while it pauses, so that a server that throttles us gets no more calls. */
    Ticket ticket;
    Alarm pause;
    GList due; /* its link in Calls.due; the data is NULL while it is not queued */
    bool unparsed;
    bool trying;   /* libcurl has it */
    bool finished; /* this try has ended, with CODE */
    CURLcode code;
};

static void set_due(KubeCall *call, bool due)
{
    if (due && !call->due.data)
        g_queue_push_tail_link(&call->calls->due, &call->due);
    else if (!due && call->due.data)
        g_queue_unlink(&call->calls->due, &call->due);
    call->due.data = due ? call : NULL;
}

static void begin_try(void *data)
{
    KubeCall *call = data;
    call->trying = true;
    call->finished = false;
    exchange_begin_try(&call->exchange);
    curl_multi_add_handle(call->calls->multi, call->exchange.curl);
}

static void withdraw(KubeCall *call)
{
    if (call->trying)
        curl_multi_remove_handle(call->calls->multi, call->exchange.curl);
    call->trying = false;
    set_due(call, false);
}

static void end_try(KubeCall *call)
{
    g_autoptr(Error) error = NULL;
    double pause;
    KubeStatus status = exchange_end_try(&call->exchange, call->code, &pause, &error);
    if (pause > 0) {
        withdraw(call);
        alarm_set(&call->pause, pause, begin_try, call);
        return;
    }
    json_auto_t *reply = NULL;
    if (status == KUBE_OK && !call->sink && !call->unparsed)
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

static size_t on_body(char *bytes, size_t size, size_t count, void *data)
{
    KubeCall *call = data;
    if (call->sink)
        set_due(call, true);
    return exchange_receive(&call->exchange, bytes, size * count);
}

/* Callbacks run here, outside libcurl's own, and each may cancel any call. */
static void advance(Calls *calls, curl_socket_t fd, int events)
{
    int count;
    curl_multi_socket_action(calls->multi, fd, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(calls->multi, &count));) {
        KubeCall *call;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (char **)&call);
        call->finished = true;
        call->code = message->data.result;
        set_due(call, true);
    }
    for (KubeCall *call; (call = g_queue_peek_head(&calls->due));) {
        if (has_bytes_to_stream(call)) {
            GString *bytes = call->exchange.body;
            call->exchange.body = g_string_truncate(calls->streamed, 0);
            calls->streamed = bytes;
            call->exchange.once = true;
            call->sink(bytes->str, bytes->len, call->data);
        } else if (call->finished) {
            end_try(call);
        } else {
            set_due(call, false);
        }
    }
}

/* A socket may have been closed, and its number given out again, since it was found ready. So libcurl is not
 * told of an error, and finds any for itself. */
static gboolean on_sockets_ready(int epoll, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    struct epoll_event ready[EVENTS_AT_ONCE];
    int count = epoll_wait(epoll, ready, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++)
        advance(data, ready[i].data.fd,
                (ready[i].events & ~EPOLLOUT ? CURL_CSELECT_IN : 0) |
                    (ready[i].events & EPOLLOUT ? CURL_CSELECT_OUT : 0));
    return G_SOURCE_CONTINUE;
}

static int on_socket_wanted(G_GNUC_UNUSED CURL *curl, curl_socket_t fd, int what, void *data,
                            G_GNUC_UNUSED void *unused)
{
    const Calls *calls = data;
    struct epoll_event wanted = { (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0),
                                  { .fd = fd } };
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(calls->epoll, EPOLL_CTL_DEL, fd, NULL);
    else if (epoll_ctl(calls->epoll, EPOLL_CTL_ADD, fd, &wanted) != 0)
        epoll_ctl(calls->epoll, EPOLL_CTL_MOD, fd, &wanted);
    return 0;
}

static void on_timer(void *calls)
{
    advance(calls, CURL_SOCKET_TIMEOUT, 0);
}

static int on_timer_wanted(G_GNUC_UNUSED CURLM *multi, long ms, void *data)
{
    Calls *calls = data;
    if (ms < 0)
        alarm_clear(&calls->timer);
    else
        alarm_set(&calls->timer, (double)ms / 1000, on_timer, calls);
    return 0;
}

static Calls *calls_new(void)
{
    Calls *calls = g_new0(Calls, 1);
    calls->epoll = epoll_create1(EPOLL_CLOEXEC);
    calls->watch = g_unix_fd_add(calls->epoll, G_IO_IN, on_sockets_ready, calls);
    calls->streamed = g_string_new(NULL);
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
    alarm_clear(&calls->timer);
    g_source_remove(calls->watch);
    close(calls->epoll);
    g_string_free(calls->streamed, TRUE);
    g_free(calls);
}

static void send_call(void *data)
{
    KubeCall *call = data;
    CURL *curl = curl_easy_init();
    exchange_attach(&call->exchange, curl);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, call);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, call);
    begin_try(call);
}

KubeCall *kube_stream(Kube *kube, const KubeRequest *request, KubeSink *sink, KubeDone *done, void *data)
{
    if (!kube->calls)
        kube->calls = calls_new();
    KubeCall *call = g_new(KubeCall, 1);
    *call = (KubeCall){ .calls = kube->calls,
                        .sink = sink,
                        .done = done,
                        .data = data,
                        .ticket = { .granted = send_call, .data = call },
                        .unparsed = request->unparsed };
    exchange_init(&call->exchange, kube, request);
    if (request->unqueued || turns_ask(kube_turns(kube, TURNS_REQUESTS), &call->ticket))
        send_call(call);
    return call;
}

KubeCall *kube_call(Kube *kube, const KubeRequest *request, KubeDone *done, void *data)
{
    return kube_stream(kube, request, NULL, done, data);
}

bool kube_call_is_queued(const KubeCall *call)
{
    return ticket_waits(&call->ticket);
}

void kube_cancel(KubeCall *call)
{
    withdraw(call);
    alarm_clear(&call->pause);
    ticket_leave(&call->ticket);
    curl_easy_cleanup(call->exchange.curl);
    exchange_clear(&call->exchange);
    g_free(call);
}
