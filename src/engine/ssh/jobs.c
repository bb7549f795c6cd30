#include "engine/ssh/jobs.h"

#include "base/os/clock.h"
#include "base/text.h"
#include "engine/remote/remote-job.h"
#include "engine/shim/shim.h"
#include "engine/ssh/suite-files.h"
#include "engine/ssh/wire/files.h"
#include "engine/ssh/wire/member-json.h"
#include "engine/ssh/wire/protocol.h"

enum { SILENT_S = 4 * BEAT_S };

typedef struct {
    RemoteJob remote;
    HostListener listener;
    Host *host;
    bool adopting;
    bool concluded; /* the server has sent its attempt */
    Error *unsaved; /* why some of its files could not be written here */
} SshJob;

static SshJob *job_of(HostListener *listener)
{
    return (SshJob *)((char *)listener - offsetof(SshJob, listener));
}

static void send_word(SshJob *ssh, const char *say, json_t *head)
{
    head = head ?: json_object();
    json_object_set_new(head, "id", json_string(ssh->remote.job->member->id));
    host_send(ssh->host, say, head);
}

static void send_go(RemoteJob *remote)
{
    send_word((SshJob *)remote, SAY_GO, json_pack("{ss*}", "roster", remote->job->roster));
}

/* A member that is still queued ends at once. Its server may be slow to start or busy with a pull, and has no
 * result to wait for. */
static bool send_stop(RemoteJob *remote)
{
    send_word((SshJob *)remote, SAY_STOP, NULL);
    if (remote->phase == REMOTE_QUEUED) {
        remote->job->attempt->outcome = OUTCOME_STOPPED;
        remote_job_end(remote);
    }
    return true;
}

/* A server that is still sending frames gets a little longer, since it has the same deadline and can give a
 * better reason. */
static void on_overdue(RemoteJob *remote)
{
    Host *host = ((SshJob *)remote)->host;
    if (connection_silence(host->connection) < SILENT_S && remote->misses < REMOTE_OVERDUE_CALLS)
        return;
    host_drop(host, &(Error){ "seatrial's process on the node stopped answering",
                              "look on the node for processes in state D, and at dmesg" });
}

static void release(RemoteJob *remote)
{
    g_autofree SshJob *ssh = (SshJob *)remote;
    send_word(ssh, SAY_RELEASE, json_pack("{sb}", "keep", remote->job->unsaved));
    g_hash_table_remove(ssh->host->listeners, remote->job->member->id);
    error_free(ssh->unsaved);
}

static const RemoteTransport transport = { send_go, send_stop, on_overdue, release };

static void on_lost(HostListener *listener, const Error *why)
{
    SshJob *ssh = job_of(listener);
    g_autoptr(Error) err = NULL;
    error_copy(&err, why);
    error_prefix(&err, "%s", ssh->host->name);
    remote_job_abandon(&ssh->remote, err);
}

static void on_ready(SshJob *ssh, long port)
{
    Job *job = ssh->remote.job;
    const char *address = json_text_at(ssh->host->welcome, "address");
    if (job->member->role.launcher && !address && array_length(job->member->bench_case->team) > 1) {
        on_lost(&ssh->listener, &(Error){ "it has no IPv4 address at which the other nodes could reach it",
                                          "give it one; launchers do not use IPv6" });
        return;
    }
    shim_locate(job, address ?: "127.0.0.1", port);
    remote_job_ready(&ssh->remote);
}

/* Fills in the attempt from the server's, but keeps the fields that the runner set: which member it is, and
 * on which node. */
static void conclude(SshJob *ssh, const json_t *object)
{
    Attempt *attempt = ssh->remote.job->attempt;
    g_autoptr(Attempt) sent = attempt_from_json(object, NULL);
    if (!sent)
        return;
    Attempt blank = *attempt;
    *attempt = *sent;
    *sent = blank;
    attempt->copy = blank.copy;
    attempt->beside = blank.beside;
    g_free(attempt->node);
    attempt->node = g_steal_pointer(&sent->node);
    if (ssh->unsaved)
        attempt_fail_with(attempt, OUTCOME_UNSTARTED, ssh->unsaved);
    ssh->concluded = true;
}

static void save_piece(SshJob *ssh, const Frame *frame)
{
    const Job *job = ssh->remote.job;
    bool file = text_is(frame->say, SAY_FILE);
    g_autofree char *path = session_path(job->session, file ? job->member->results : job->member->log);
    if (ssh->unsaved)
        return;
    if (file)
        files_receive(frame, path, &ssh->unsaved);
    else
        files_receive_piece(frame, path, 0666, &ssh->unsaved);
}

/* Extends the deadline of every member on HOST, since the server sends one member's files at a time and the
 * others have to wait. */
static void allow_for_transfer(const Host *host)
{
    GHashTableIter each;
    void *listener;
    for (g_hash_table_iter_init(&each, host->listeners); g_hash_table_iter_next(&each, NULL, &listener);)
        remote_job_extend(&job_of(listener)->remote, clock_now() + REMOTE_GRACE_S);
}

static void on_heard(HostListener *listener, const Frame *frame)
{
    SshJob *ssh = job_of(listener);
    RemoteJob *remote = &ssh->remote;
    if (ssh->concluded || (!remote->live && !ssh->adopting))
        return;
    if (text_is(frame->say, SAY_PLACED)) {
        remote_job_placed(remote);
    } else if (text_is(frame->say, SAY_READY)) {
        on_ready(ssh, (long)json_integer_value(json_at(frame->head, "port")));
    } else if (text_is(frame->say, SAY_OUTPUT)) {
        save_piece(ssh, frame);
    } else if (text_is(frame->say, SAY_LOG) || text_is(frame->say, SAY_FILE)) {
        save_piece(ssh, frame);
        allow_for_transfer(ssh->host);
    } else if (text_is(frame->say, SAY_ENDED)) {
        conclude(ssh, json_at(frame->head, "attempt"));
        if (ssh->concluded)
            remote_job_end(remote);
        else
            on_lost(listener, &(Error){ "its report could not be read" });
    }
}

static SshJob *send_member(Job *job, const char *say, Error **err)
{
    Session *session = job->session;
    Host *host = ssh_host(session, job->member->node.name);
    g_autoptr(Pool) pool = pool_new();
    const Member *portable = suite_files_portable(session, job->member, pool);
    if (!host_connect(host, err) ||
        (text_is(say, SAY_START) && !suite_files_send(session, portable, host, err))) {
        error_prefix(err, "%s", host->name);
        return NULL;
    }
    SshJob *ssh = g_new(SshJob, 1);
    *ssh = (SshJob){ .listener = { on_heard, on_lost }, .host = host };
    remote_job_init(&ssh->remote, job, &transport);
    g_hash_table_insert(host->listeners, (void *)job->member->id, &ssh->listener);
    host_send(host, say, json_pack("{so}", "member", member_to_json(portable, session->suite)));
    return ssh;
}

bool ssh_start(Job *job, Error **err)
{
    SshJob *ssh = send_member(job, SAY_START, err);
    if (!ssh)
        return false;
    const Suite *suite = job->session->suite;
    RemoteLimits limits = remote_limits(job);
    limits.phase[REMOTE_QUEUED] = suite->engine.start_timeout +
                                  (member_is_contained(job->member, suite) ? suite->engine.pull_timeout : 0);
    remote_job_begin(&ssh->remote, REMOTE_QUEUED, limits);
    return true;
}

/* A server ends its members when it loses its runner, so only one that had finished can be adopted. */
Adoption ssh_adopt(Job *job)
{
    SshJob *ssh = send_member(job, SAY_ADOPT, NULL);
    if (!ssh)
        return ADOPT_GONE;
    ssh->adopting = true;
    host_ask(ssh->host, SAY_SYNC, NULL);
    host_await(ssh->host, job->session->suite->engine.start_timeout, CAPTURE_CLEANUP);
    ssh->adopting = false;
    return ssh->concluded ? ADOPT_ENDED : ADOPT_GONE;
}

static bool ask_to_prepare(Host *host, const Member *portable, Error **err)
{
    if (!host_connect(host, err) || !suite_files_send(host->session, portable, host, err))
        return false;
    host_ask(host, SAY_PREPARE, json_pack("{so}", "member", member_to_json(portable, host->session->suite)));
    return true;
}

/* The runner prepares one case at a time. So that the nodes do not pull one after another, all that run the
 * workload are told of its image at once. */
static void pull_everywhere(Session *session, const Member *portable)
{
    Ssh *ssh = session->state;
    g_autofree char *key = g_strjoin(" ", portable->workload->name, portable->image, NULL);
    if (!session->record || g_hash_table_contains(ssh->pulled, key))
        return;
    g_hash_table_add(ssh->pulled, pool_text(ssh->pool, key));
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    EACH(const Case, bench_case, session->record->cases)
        if (bench_case->workload == portable->bench_case->workload)
            EACH(const Node, node, bench_case->team)
                if (g_hash_table_add(told, ssh_host(session, node->name)))
                    ask_to_prepare(ssh_host(session, node->name), portable, NULL);
}

bool ssh_prepare(Session *session, const Member *member, CaseFacts *facts, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const Member *portable = suite_files_portable(session, member, pool);
    if (!suite_files_send(session, portable, NULL, err))
        return false;
    if (!member_is_contained(member, session->suite))
        return true;
    pull_everywhere(session, portable);
    Host *host = ssh_host(session, member->node.name);
    const EngineSettings *engine = &session->suite->engine;
    if (!ask_to_prepare(host, portable, err))
        return error_prefix(err, "%s", host->name);
    host_await(host, engine->pull_timeout + engine->start_timeout, CAPTURE_INTERRUPTIBLE);
    const json_t *answer = host_answer(host, err);
    if (answer)
        case_facts_update(facts, json_at(answer, "facts"));
    return answer || error_prefix(err, "%s", host->name);
}
