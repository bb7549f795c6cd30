#include "engine/kubernetes/transfer.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "engine/kubernetes/object.h"
#include "engine/kubernetes/podlog.h"
#include "kube/call.h"
#include "kube/turns.h"

#include <fcntl.h>
#include <math.h>

enum {
    LOG_SILENCE_S = 120, /* a connection may die silently, and a new one is cheap */
    END_SILENCE_S = 10,
    PROXY_SILENCE_S = 20,
    LOG_TRIES = 20,
    REREADS = 12, /* of a log that is served without the report that it must have */
    PROXY_TRIES = 3,
};

#define RETRY_S 0.5

/* A request that is repeated until it has done its work. */
typedef struct {
    KubeCall *call;
    Ticket ticket;
    double heard, next_try;
    int failures; /* in a row, not counting those while the API server was away */
} RepeatedCall;

struct Transfer {
    TransferState state;
    Kube *kube;
    char *pod, *header;
    ArchivePlaces places;
    void (*changed)(void *data);
    void *data;

    RepeatedCall log, proxy;
    bool last_read; /* this read of the log began after the pod had ended */
    bool barrier;   /* the pod has a barrier, and has not been sent "go" yet */
    bool overdue, expects_report;
    int rereads;
    PodLog *pod_log;
    GString *output; /* not yet written to its file */
    /* Whether that file has been written to, and whether an archive's copy has replaced it. */
    bool written, replaced;
    Digest digest;

    long port;
    const char *roster;
    bool going, waiting; /* a request to start the workload, or for the archive, is due */
    ArchiveReader *frame, *download, *whole;
};

static void hang_up(RepeatedCall *request)
{
    g_clear_pointer(&request->call, kube_cancel);
}

static void end_turn(RepeatedCall *request)
{
    hang_up(request);
    ticket_leave(&request->ticket);
}

static void note_end(const Transfer *transfer, RepeatedCall *request, bool failed)
{
    request->call = NULL;
    request->next_try = clock_now() + RETRY_S;
    request->failures = failed ? request->failures + !kube_is_away(transfer->kube) : 0;
}

static void accept_archive(Transfer *transfer, ArchiveReader **archive)
{
    archive_reader_free(transfer->whole);
    transfer->whole = g_steal_pointer(archive);
    transfer->state.contents = archive_reader_contents(transfer->whole);
}

static void notify_owner(Transfer *transfer)
{
    TransferState *state = &transfer->state;
    state->complete = state->contents && (!state->contents->waiting || state->blocked);
    state->stranded = !state->contents && transfer->waiting && state->blocked;
    transfer->changed(transfer->data);
}

/* The file that an earlier runner wrote is truncated only when there is new output for it. Once an archive
 * with the whole output has replaced the file, nothing more is appended. */
static void write_output(Transfer *transfer)
{
    if (transfer->output->len && !transfer->replaced) {
        auto_fd int fd =
            open(transfer->places.output,
                 O_WRONLY | O_CREAT | O_CLOEXEC | (transfer->written ? O_APPEND : O_TRUNC), 0666);
        if (fd < 0 || !file_write_all(fd, transfer->output->str, transfer->output->len))
            error_errno(&transfer->state.broken, "cannot write %s", transfer->places.output);
        transfer->written = true;
    }
    g_string_truncate(transfer->output, 0);
}

static void on_output(const char *bytes, size_t size, void *data)
{
    Transfer *transfer = data;
    digest_add(&transfer->digest, bytes, size);
    g_string_append_len(transfer->output, bytes, (gssize)size);
}

static bool feed_archive(Transfer *transfer, ArchiveReader *archive, const char *bytes, size_t size,
                         Error **err)
{
    bool fine = archive_reader_feed(archive, bytes, size, err);
    transfer->replaced |= archive_reader_contents(archive)->has_output;
    return fine;
}

static void take_frame_line(Transfer *transfer, const char *base64)
{
    gsize size;
    g_autofree char *bytes = (char *)g_base64_decode(base64, &size);
    g_autoptr(Error) damage = NULL;
    if (!feed_archive(transfer, transfer->frame, bytes, size, &damage)) {
        error_set(&transfer->state.broken, "cannot unpack the results in the pod's log: %s", damage->message);
        g_clear_pointer(&transfer->frame, archive_reader_free);
    } else if (archive_reader_contents(transfer->frame)->complete) {
        g_clear_pointer(&transfer->state.broken, error_free);
        accept_archive(transfer, &transfer->frame);
    }
}

static bool port_after(const char *line, const char *verb, long *port)
{
    return g_str_has_prefix(line, verb) && count_parse(line + strlen(verb), 0, 65535, port, NULL);
}

static void on_message(const char *line, void *data)
{
    Transfer *transfer = data;
    /* An archive comes as a frame of lines in the log, or as a download through pods/proxy. The two share the
     * scratch file, so only one is under way at a time. */
    if (text_is(line, "begin") && !transfer->whole) {
        end_turn(&transfer->proxy);
        g_clear_pointer(&transfer->download, archive_reader_free);
        archive_reader_free(transfer->frame);
        transfer->frame = archive_reader_new(&transfer->places);
        transfer->waiting = false;
    } else if (g_str_has_prefix(line, "data ") && transfer->frame) {
        take_frame_line(transfer, line + strlen("data "));
    } else if (port_after(line, "ready ", &transfer->port)) {
        transfer->state.ready = true;
    } else if (port_after(line, "waiting ", &transfer->port)) {
        g_clear_pointer(&transfer->frame, archive_reader_free);
        transfer->waiting = true;
    } else {
        port_after(line, "holding ", &transfer->state.held_port);
    }
}

static void on_log_bytes(const char *bytes, size_t size, void *data)
{
    Transfer *transfer = data;
    transfer->log.heard = transfer->state.heard = clock_now();
    pod_log_feed(transfer->pod_log, bytes, size);
    write_output(transfer);
    notify_owner(transfer);
}

static void end_read(Transfer *transfer, bool failed)
{
    note_end(transfer, &transfer->log, failed);
    if (!transfer->overdue)
        ticket_leave(&transfer->log.ticket);
}

static void on_log_end(KubeStatus status, G_GNUC_UNUSED json_t *reply, const Error *error, void *data)
{
    Transfer *transfer = data;
    end_read(transfer, status != KUBE_OK);
    bool hopeless = status == KUBE_NOT_FOUND || status == KUBE_FORBIDDEN || transfer->last_read;
    if (error && hopeless &&
        transfer->log.failures >= (transfer->last_read && status != KUBE_NOT_FOUND ? LOG_TRIES : 1)) {
        error_copy(&transfer->state.broken, error);
        error_prefix(&transfer->state.broken, "cannot read the pod's log");
        transfer->state.drained = true;
    }
    if (status == KUBE_OK && transfer->last_read)
        transfer->state.drained =
            !transfer->expects_report || transfer->state.contents || ++transfer->rereads > REREADS;
    notify_owner(transfer);
}

static void read_log(Transfer *transfer, bool pod_ended)
{
    g_autofree char *all =
        kube_path(transfer->kube, CORE_API, "pods/%s/log?container=" WORKLOAD_CONTAINER "&timestamps=true%s",
                  transfer->pod, pod_ended ? "" : "&follow=true");
    g_autofree char *path = kube_query(all, "sinceTime", pod_log_resume(transfer->pod_log));
    KubeRequest request = { .path = path, .seconds = INFINITY, .once = true, .unqueued = true };
    transfer->last_read = pod_ended;
    transfer->log.heard = clock_now();
    transfer->log.call = kube_stream(transfer->kube, &request, on_log_bytes, on_log_end, transfer);
}

/* The caller notifies the owner, if need be. */
static void proxy_failed(Transfer *transfer, KubeStatus status, const Error *error)
{
    hang_up(&transfer->proxy);
    g_clear_pointer(&transfer->download, archive_reader_free);
    note_end(transfer, &transfer->proxy, true);
    if (transfer->proxy.failures < (status == KUBE_FORBIDDEN ? 1 : PROXY_TRIES))
        return;
    error_copy(&transfer->state.blocked, error);
    if (status == KUBE_FORBIDDEN)
        error_copy(&transfer->state.blocked, &(Error){ "pods/proxy is forbidden", error->hint });
    if (!error->hint)
        error_hint(&transfer->state.blocked,
                   "a firewall or a NetworkPolicy may keep the API server from reaching pods");
}

static void on_proxy_bytes(const char *bytes, size_t size, void *data)
{
    Transfer *transfer = data;
    g_autoptr(Error) damage = NULL;
    transfer->proxy.heard = transfer->state.heard = clock_now();
    if (!transfer->download)
        return;
    if (!feed_archive(transfer, transfer->download, bytes, size, &damage)) {
        error_hint(&damage, "see whether the disk is full");
        proxy_failed(transfer, KUBE_UNREACHABLE, damage);
    } else if (archive_reader_contents(transfer->download)->complete) {
        hang_up(&transfer->proxy);
        transfer->waiting = false;
        g_clear_pointer(&transfer->state.broken, error_free);
        accept_archive(transfer, &transfer->download);
    } else {
        return;
    }
    notify_owner(transfer);
}

static void on_proxy_end(KubeStatus status, G_GNUC_UNUSED json_t *reply, const Error *error, void *data)
{
    Transfer *transfer = data;
    transfer->proxy.call = NULL;
    if (error || transfer->download) {
        proxy_failed(transfer, status, error ?: &(Error){ "the download broke off" });
    } else {
        transfer->going = transfer->barrier = false;
        ticket_leave(&transfer->proxy.ticket);
        transfer->proxy.failures = 0;
    }
    notify_owner(transfer);
}

static void ask_shim(Transfer *transfer)
{
    transfer->download = transfer->waiting ? archive_reader_new(&transfer->places) : NULL;
    g_autofree char *listener = kube_path(transfer->kube, CORE_API, "pods/%s:%ld/proxy/%s", transfer->pod,
                                          transfer->port, transfer->waiting ? "parcel" : "go");
    g_autofree char *path = g_strjoin("?", listener, transfer->waiting ? NULL : transfer->roster, NULL);
    KubeRequest request = {
        .path = path, .header = transfer->header, .seconds = INFINITY, .once = true, .unqueued = true
    };
    transfer->proxy.heard = clock_now();
    transfer->proxy.call = kube_stream(transfer->kube, &request, on_proxy_bytes, on_proxy_end, transfer);
}

static void on_turn(void *transfer)
{
    notify_owner(transfer);
}

/* Gives up the connection for another pod, unless this read is bringing in the results. */
static void on_turn_wanted(void *data)
{
    Transfer *transfer = data;
    if (!transfer->overdue && !transfer->frame && !transfer->last_read)
        end_turn(&transfer->log);
    notify_owner(transfer);
}

/* Returns whether the log may be read now. A pod that waits at its barrier logs nothing until it is sent
 * "go", so its log is followed only while connections are to spare. */
static bool take_log_turn(Transfer *transfer, bool pod_ended)
{
    Ticket *ticket = &transfer->log.ticket;
    Turns *following = kube_turns(transfer->kube, TURNS_FOLLOWING);
    bool prompt = pod_ended || transfer->overdue || (transfer->barrier && !transfer->state.ready);
    if (!prompt && transfer->barrier && (ticket->turns != following || !turns_have_room(following))) {
        end_turn(&transfer->log);
        return false;
    }
    if (ticket->has_slot)
        return true;
    Turns *turns =
        prompt && !turns_have_room(following) ? kube_turns(transfer->kube, TURNS_PROMPT) : following;
    return ticket->turns != turns && turns_ask(turns, ticket);
}

/* A request to the shim keeps its slot through its few retries. */
static bool take_proxy_turn(Transfer *transfer)
{
    Ticket *ticket = &transfer->proxy.ticket;
    Turns *turns = kube_turns(transfer->kube, transfer->waiting ? TURNS_DOWNLOADS : TURNS_GO);
    return ticket->turns == turns ? ticket->has_slot : turns_ask(turns, ticket);
}

static void send_due_requests(Transfer *transfer, bool pod_ended, double now)
{
    const TransferState *state = &transfer->state;
    bool read_due = now >= transfer->log.next_try || (pod_ended && !transfer->last_read);
    if (state->drained || state->complete)
        end_turn(&transfer->log);
    else if ((read_due || transfer->log.call) && take_log_turn(transfer, pod_ended) && !transfer->log.call)
        read_log(transfer, pod_ended);
    if (transfer->proxy.call)
        return;
    if ((!transfer->going && !transfer->waiting) || state->blocked || pod_ended)
        ticket_leave(&transfer->proxy.ticket);
    else if (take_proxy_turn(transfer) && now >= transfer->proxy.next_try)
        ask_shim(transfer);
}

void transfer_advance(Transfer *transfer, bool pod_ended, bool overdue)
{
    TransferState *state = &transfer->state;
    double now = clock_now();
    transfer->overdue = overdue;
    if (transfer->log.call && now > transfer->log.heard + (pod_ended ? END_SILENCE_S : LOG_SILENCE_S)) {
        hang_up(&transfer->log);
        end_read(transfer, true);
    }
    double proxy_deadline = transfer->proxy.heard + PROXY_SILENCE_S;
    if (transfer->proxy.call && now > proxy_deadline && kube_has_caught_up(transfer->kube, proxy_deadline)) {
        transfer->proxy.failures++;
        proxy_failed(transfer, KUBE_UNREACHABLE, &(Error){ "the pod does not answer through pods/proxy" });
    }
    if (pod_ended && state->contents && state->contents->waiting && !state->blocked &&
        !transfer->proxy.call) {
        error_set(&state->blocked, "the pod had stopped waiting");
        error_hint(&state->blocked, "resume sooner, raise engine.linger, or set pod.keep_results");
    }
    state->complete = state->contents && (!state->contents->waiting || state->blocked);
    send_due_requests(transfer, pod_ended, now);
    state->queued = ticket_waits(&transfer->log.ticket) || ticket_waits(&transfer->proxy.ticket);
}

void transfer_expect_report(Transfer *transfer)
{
    transfer->expects_report = true;
}

void transfer_go(Transfer *transfer, const char *roster)
{
    transfer->roster = roster;
    transfer->going = true;
    transfer_advance(transfer, false, false);
}

Transfer *transfer_new(Kube *kube, const char *pod, const char *token, bool barrier,
                       const ArchivePlaces *places, void (*changed)(void *data), void *data)
{
    fd_close(&(int){ open(places->output, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) }); /* for `tail -f` */
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){
        .state.heard = clock_now(),
        .kube = kube,
        .pod = g_strdup(pod),
        .header = g_strconcat(WIRE_HEADER, token, NULL),
        .places = *places,
        .changed = changed,
        .data = data,
        .pod_log = pod_log_new(token, &(PodLogSinks){ on_output, on_message }, transfer),
        .log.ticket = { on_turn, on_turn_wanted, transfer },
        .proxy.ticket = { on_turn, NULL, transfer },
        .barrier = barrier,
        .output = g_string_new(NULL),
    };
    return transfer;
}

bool transfer_finish_log(Transfer *transfer)
{
    const ArchiveContents *contents = transfer->state.contents;
    end_turn(&transfer->log);
    pod_log_flush(transfer->pod_log);
    bool whole = contents && (contents->has_output || (contents->digest.length == transfer->digest.length &&
                                                       contents->digest.crc == transfer->digest.crc));
    if (contents && !whole)
        g_string_append_printf(transfer->output,
                               "\n[seatrial: some output is missing above; this is how it ended]\n%s",
                               contents->tail ?: "");
    write_output(transfer);
    return whole;
}

void transfer_free(Transfer *transfer)
{
    if (!transfer)
        return;
    end_turn(&transfer->log);
    end_turn(&transfer->proxy);
    archive_reader_free(transfer->frame);
    archive_reader_free(transfer->download);
    archive_reader_free(transfer->whole);
    pod_log_free(transfer->pod_log);
    g_string_free(transfer->output, TRUE);
    error_free(transfer->state.blocked);
    error_free(transfer->state.broken);
    g_free(transfer->header);
    g_free(transfer->pod);
    g_free(transfer);
}

const TransferState *transfer_state(const Transfer *transfer)
{
    return &transfer->state;
}
