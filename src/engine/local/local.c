#include "engine/local/local.h"

#include "base/data/decode.h"
#include "base/os/descriptors.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/local/link.h"
#include "engine/shim/sensing.h"
#include "engine/shim/shim.h"
#include "shim/process/tree.h"
#include "shim/protocol.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#define PRIVATE ".seatrial" /* in the attempt's directory, until the attempt is in the journal */

typedef struct {
    RemoteJob remote;
    LaunchKind kind;
    void (*explain)(Job *job, const json_t *inside);
    pid_t pid;       /* of the outer shim */
    ShimLink *outer; /* to the shim around the command */
    ShimLink *inner; /* to the one in the container, until it has reported */
    json_t *inner_report;
    bool forced; /* it missed a deadline, and is being ended by force */
} LocalJob;

static char *private_path(const Session *session, const Member *member, const char *name)
{
    return g_build_filename(session->dir, member->dir, PRIVATE, name, NULL);
}

char *local_scratch(const Session *session, const Member *member)
{
    return private_path(session, member, NULL);
}

char *local_box(const Session *session, const Member *member)
{
    return private_path(session, member, "box");
}

void local_boxed_shim(GPtrArray *words, const Session *session, const Member *member, const char *dir)
{
    words_add(words, "--link=" BOX_MOUNT, "--report=" BOX_MOUNT "/" BOX_REPORT, NULL);
    if (dir)
        words_addf(words, "--dir=%s", dir);
    shim_add_options(words, session, member);
    words_add(words, "--", NULL);
}

static json_t *saved_report(const Job *job, bool boxed)
{
    g_autofree char *path = private_path(job->session, job->member, boxed ? "box/" BOX_REPORT : BOX_REPORT);
    return json_read_file(path, 16 * MIB, NULL);
}

/* A client's CPU time, memory and limits are not the container's. */
static void conclude(Job *job, json_t *report, bool of_client)
{
    if (of_client) {
        json_object_del(report, "cpu");
        json_object_del(report, "max_rss");
        json_object_del(report, "oom_kills");
        json_object_del(report, "granted");
    }
    shim_conclude(job, report);
}

static ShimLink *workload_link(const LocalJob *local)
{
    return local->kind == LAUNCH_BOXED ? local->inner : local->outer;
}

static void send_go(RemoteJob *remote)
{
    g_autofree char *line = g_strjoin(" ", SHIM_GO, remote->job->roster, NULL);
    shim_link_send(workload_link((LocalJob *)remote), line);
}

/* Until a container's shim is ready, only the outer one is listening. */
static bool send_stop(RemoteJob *remote)
{
    const LocalJob *local = (LocalJob *)remote;
    shim_link_send(remote->phase >= REMOTE_WAITING ? workload_link(local) : local->outer, SHIM_STOP);
    return true;
}

/* The first time, a container's client is asked to stop, so that it can take its container down. Otherwise
 * the shim is killed. */
static void force_end(RemoteJob *remote)
{
    LocalJob *local = (LocalJob *)remote;
    if (local->kind == LAUNCH_BOXED && !local->forced)
        shim_link_send(local->outer, SHIM_STOP);
    else
        kill(local->pid, SIGKILL);
    local->forced = true;
}

static void on_ready(long port, void *data)
{
    RemoteJob *remote = data;
    if (remote->phase != REMOTE_STARTING || remote->stopping)
        return;
    shim_locate(remote->job, "127.0.0.1", port);
    remote_job_ready(remote);
}

/* The client does not wait at the barrier: the shim in its container does. */
static void on_client_ready(G_GNUC_UNUSED long port, void *data)
{
    shim_link_send(((LocalJob *)data)->outer, SHIM_GO);
}

/* Closing the link lets the container end. The inner shim was sent no "ack", so it leaves its saved report in
 * place. */
static void on_inner_end(const json_t *report, void *data)
{
    LocalJob *local = data;
    local->inner_report = json_incref((json_t *)report);
    g_clear_pointer(&local->inner, shim_link_free);
    remote_job_finishing(&local->remote);
}

static void explain_silence(const LocalJob *local)
{
    bool ready = local->remote.phase >= REMOTE_WAITING;
    Attempt *attempt = local->remote.job->attempt;
    if (local->forced && !ready) {
        attempt_fail(attempt, OUTCOME_UNSTARTED, "it did not start within %s",
                     duration_rounded(local->remote.job->session->suite->engine.start_timeout).text);
        attempt_hint(attempt, "check the engine's health, or raise engine.start_timeout");
    } else if (local->remote.stopping) {
        attempt->outcome = OUTCOME_STOPPED;
    } else if (ready) {
        attempt_fail(attempt, OUTCOME_LOST, "its shim %s before it could report",
                     local->forced ? "stopped answering" : "was killed");
        attempt_hint(
            attempt,
            "look in dmesg for the out-of-memory killer, and for whatever else kills processes here");
    } else {
        attempt_fail(attempt, OUTCOME_UNSTARTED, "its shim did not start");
    }
}

static void on_outer_end(const json_t *sent, void *data)
{
    LocalJob *local = data;
    Job *job = local->remote.job;
    bool boxed = local->kind == LAUNCH_BOXED;
    if (!local->remote.live)
        return;
    json_auto_t *outer = sent ? json_incref((json_t *)sent) : saved_report(job, false);
    json_auto_t *inner = !boxed                ? NULL
                         : local->inner_report ? json_incref(local->inner_report)
                                               : saved_report(job, true);
    g_clear_pointer(&local->inner, shim_link_free);
    if (!outer) { /* the shim was killed, so its orphans are now our children */
        process_reap(local->pid, 0);
        local->pid = -1;
        tree_kill(SHIM_KILL_WAIT_S, process_is_stray);
    }
    if (inner || outer)
        conclude(job, inner ? inner : outer, !inner && local->kind != LAUNCH_WORKLOAD);
    if (boxed ? !inner : !outer)
        explain_silence(local);
    if (local->explain)
        local->explain(job, inner);
    remote_job_end(&local->remote);
}

/* The container may run as any user, so the box is world-writable. Its parent directory keeps this machine's
 * other users out. */
static bool open_box(LocalJob *local, Error **err)
{
    g_autofree char *box = local_box(local->remote.job->session, local->remote.job->member);
    const char *names[] = { SHIM_CONTROL_FIFO, SHIM_EVENTS_FIFO };
    int fds[] = { -1, -1 };
    bool made = mkdir(box, 0777) == 0 && chmod(box, 0777) == 0;
    for (int i = 0; made && i < 2; i++) {
        g_autofree char *path = g_build_filename(box, names[i], NULL);
        made = mkfifo(path, 0666) == 0 && chmod(path, 0666) == 0 &&
               (fds[i] = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC)) >= 0;
    }
    if (made) {
        local->inner = shim_link_new(fds[0], fds[1], (ShimLinkListener){ on_ready, on_inner_end, local });
        return true;
    }
    error_errno(err, "cannot make the FIFOs in %s", box);
    fd_close(&fds[0]);
    return error_hint(err, "put the run's directory on a local file system");
}

static void add_masking(GPtrArray *words, const Job *job)
{
    g_autofree char *self = job->session->suite->secrets->len ? file_own_program("seatrial", NULL) : NULL,
                    *dir = session_path(job->session, job->member->dir);
    for (const char *const *word = WORDS(self, MASK_COMMAND, dir); *word; word++)
        words_addf(words, "--if-orphaned=%s", *word);
}

static void add_outer_shim(GPtrArray *words, const Job *job, const Launch *launch)
{
    g_autofree char *report = private_path(job->session, job->member, BOX_REPORT);
    Member member = *job->member;
    words_addf(words, "--report=%s", report);
    if (launch->dir)
        words_addf(words, "--dir=%s", launch->dir);
    words_add(words, launch->kind == LAUNCH_WORKLOAD ? "--pin" : "--client", NULL);
    /* Limits and GPUs apply to the container, which this shim cannot see. */
    if (launch->kind == LAUNCH_BARE) {
        member.resources = (Resources){ 0 };
        member.gpu_vendor = NULL;
    }
    if (launch->kind != LAUNCH_BOXED)
        shim_add_options(words, job->session, &member);
    sensing_add_sampler(words);
    add_masking(words, job);
    words_extend(words, launch->options);
    words_add(words, "--", NULL);
}

static void release(RemoteJob *remote)
{
    g_autofree LocalJob *local = (LocalJob *)remote;
    if (local->outer && !remote->job->unsaved)
        shim_link_send(local->outer, SHIM_ACK);
    shim_link_free(local->inner);
    shim_link_free(local->outer);
    json_decref(local->inner_report);
    if (local->pid > 0)
        process_reap(local->pid, REMOTE_GRACE_S);
}

static const RemoteTransport transport = { send_go, send_stop, force_end, release };

bool local_start(Job *job, const Launch *launch, Error **err)
{
    LocalJob *local = g_new(LocalJob, 1);
    *local = (LocalJob){ .kind = launch->kind, .explain = launch->explain, .pid = -1 };
    remote_job_init(&local->remote, job, &transport);
    g_autofree char *shim = file_own_program(SHIM_PROGRAM, err),
                    *log_path = session_path(job->session, job->member->log);
    g_autofree char *private = local_scratch(job->session, job->member);
    if (!shim)
        return false;
    descriptors_raise_limit();
    auto_fd int log = open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0 || mkdir(private, 0700) != 0)
        return error_errno(err, "cannot create %s", log < 0 ? log_path : private);
    if (launch->kind == LAUNCH_BOXED && !open_box(local, err))
        return false;

    g_autoptr(GPtrArray) words = words_new();
    words_add(words, shim, NULL);
    add_outer_shim(words, job, launch);
    words_extend(words, launch->argv);
    int control = -1, events = -1;
    Spawn spawn = { words_end(words),
                    launch->env,
                    { 0, log, log },
                    .marked = true,
                    .to_child[SHIM_CONTROL_FD] = &control,
                    .from_child[SHIM_EVENTS_FD] = &events };
    if ((local->pid = process_spawn(&spawn, err)) < 0)
        return errno == EMFILE &&
               error_hint(err, "raise the hard limit on open files (ulimit -Hn), or use fewer copies");
    local->outer =
        shim_link_new(control, events,
                      (ShimLinkListener){ local->inner ? on_client_ready : on_ready, on_outer_end, local });
    remote_job_begin(&local->remote, REMOTE_STARTING, remote_limits(job));
    return true;
}

/* Whatever killed the runner may have killed the workload too, so those signals prove no failure. */
static bool is_result(const json_t *report)
{
    const char *end = json_text_at(report, "end");
    json_int_t signal = json_integer_value(json_at(report, "signal"));
    return (text_is(end, END_EXITED) || text_is(end, END_TIMEOUT)) && signal != SIGKILL &&
           signal != SIGTERM && signal != SIGHUP;
}

bool local_left_result(const char *dir)
{
    g_autofree char *private = g_build_filename(dir, PRIVATE, NULL),
                    *box = g_build_filename(private, "box", NULL),
                    *path = g_build_filename(access(box, F_OK) == 0 ? box : private, BOX_REPORT, NULL);
    json_auto_t *report = json_read_file(path, 16 * MIB, NULL);
    return is_result(report);
}

Adoption local_adopt(Job *job, LaunchKind kind)
{
    json_auto_t *report = saved_report(job, kind == LAUNCH_BOXED);
    if (!is_result(report))
        return ADOPT_GONE;
    conclude(job, report, kind == LAUNCH_BARE);
    return ADOPT_ENDED;
}

void local_release(Job *job)
{
    remote_job_release(job);
    g_autofree char *private = local_scratch(job->session, job->member);
    /* Try twice, because the shim of a runner that was just killed may save its report there during the first
     * try. */
    if (!job->unsaved && !file_remove_tree(private, NULL))
        file_remove_tree(private, NULL);
}

static void tidy_cases(const Session *session, const GPtrArray *cases)
{
    EACH(const Case, bench_case, cases) {
        if (bench_case->steps->len == 0)
            continue;
        const Step *last = bench_case->steps->pdata[bench_case->steps->len - 1];
        EACH(const Attempt, attempt, last->attempts) {
            /* The journal is untrusted input, so a path in it must not lead out of the run directory. */
            if (!attempt->log || strstr(attempt->log, "../"))
                continue;
            g_autofree char *dir = g_path_get_dirname(attempt->log),
                            *private = g_build_filename(session->dir, dir, PRIVATE, NULL);
            file_remove_tree(private, NULL);
        }
    }
}

void local_tidy(const Session *session)
{
    if (!session->resumed)
        return;
    tidy_cases(session, session->record->cases);
    tidy_cases(session, session->record->snapshots);
}
