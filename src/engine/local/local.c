#include "engine/local/local.h"

#include "base/data/decode.h"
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
#include <math.h>
#include <signal.h>
#include <sys/stat.h>

#define PRIVATE ".seatrial" /* in the attempt's directory, until the attempt is in the journal */

/* How long a shim gets to do what its own deadlines already oblige it to. */
enum { BACKSTOP_S = SHIM_GRACE_S + SHIM_KILL_WAIT_S + 18 };

typedef struct {
    Job *job;
    LaunchKind kind;
    void (*explain)(Job *job, bool inside);
    pid_t pid;
    Link *outer, *inner;
    json_t *inner_report;
    guint deadline;
    bool ready, stopping, overdue, ended;
} Local;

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

/* A client's CPU time and memory are not the container's. */
static void conclude(Job *job, json_t *report, bool of_client)
{
    if (of_client) {
        json_object_del(report, "cpu");
        json_object_del(report, "max_rss");
        json_object_del(report, "oom_kills");
    }
    shim_conclude(job, report);
}

static Link *workload_link(const Local *local)
{
    return local->kind == LAUNCH_BOXED ? local->inner : local->outer;
}

static gboolean on_overdue(void *data);

static void set_deadline(Local *local, double seconds)
{
    g_clear_handle_id(&local->deadline, g_source_remove);
    /* Last in line: after a suspension, a report that is waiting goes first. */
    if (seconds < G_MAXUINT / 1000)
        local->deadline =
            g_timeout_add_full(G_PRIORITY_LOW, (guint)(seconds * 1000), on_overdue, local, NULL);
}

static gboolean on_overdue(void *data)
{
    Local *local = data;
    local->deadline = 0;
    if (local->overdue || local->kind != LAUNCH_BOXED) {
        kill(local->pid, SIGKILL);
    } else {
        link_send(local->outer, SHIM_STOP);
        set_deadline(local, BACKSTOP_S);
    }
    local->overdue = true;
    return G_SOURCE_REMOVE;
}

static void on_ready(long port, void *data)
{
    Local *local = data;
    if (local->ready || local->stopping)
        return;
    local->ready = true;
    set_deadline(local, local->job->session->suite->engine.start_timeout + BACKSTOP_S);
    shim_locate(local->job, "127.0.0.1", port);
    local->job->ready(local->job);
}

static void on_client_ready(G_GNUC_UNUSED long port, void *data)
{
    link_send(((Local *)data)->outer, SHIM_GO);
}

/* Hanging up lets the container end. Its shim keeps the saved report, having had no "ack". */
static void on_inner_end(const json_t *report, void *data)
{
    Local *local = data;
    local->inner_report = json_incref((json_t *)report);
    g_clear_pointer(&local->inner, link_free);
    set_deadline(local, BACKSTOP_S);
}

static void explain_silence(const Local *local)
{
    Attempt *attempt = local->job->attempt;
    if (local->overdue && !local->ready) {
        attempt_fail(attempt, OUTCOME_UNSTARTED, "it did not start within %s",
                     duration_rounded(local->job->session->suite->engine.start_timeout).text);
        attempt_hint(attempt, "check the engine's health, or raise engine.start_timeout");
    } else if (local->stopping) {
        attempt->outcome = OUTCOME_STOPPED;
    } else if (local->ready) {
        attempt_fail(attempt, OUTCOME_LOST, "its launcher %s before it could report",
                     local->overdue ? "stopped answering" : "was killed");
        attempt_hint(
            attempt,
            "look in dmesg for the out-of-memory killer, and for whatever else kills processes here");
    } else {
        attempt_fail(attempt, OUTCOME_UNSTARTED, "its launcher did not start");
    }
}

static void on_outer_end(const json_t *sent, void *data)
{
    Local *local = data;
    Job *job = local->job;
    bool boxed = local->kind == LAUNCH_BOXED;
    json_auto_t *outer = sent ? json_incref((json_t *)sent) : saved_report(job, false);
    json_auto_t *inner = !boxed                ? NULL
                         : local->inner_report ? json_incref(local->inner_report)
                                               : saved_report(job, true);
    g_clear_handle_id(&local->deadline, g_source_remove);
    g_clear_pointer(&local->inner, link_free);
    local->ended = true;
    if (!outer) { /* what it was guarding has fallen to us */
        process_reap(local->pid, 0);
        local->pid = -1;
        tree_kill(SHIM_KILL_WAIT_S, process_is_ours);
    }
    if (inner || outer)
        conclude(job, inner ? inner : outer, !inner && local->kind != LAUNCH_WORKLOAD);
    if (boxed ? !inner : !outer)
        explain_silence(local);
    if (local->explain)
        local->explain(job, inner);
    job->ended(job);
}

/* The container's user may be anyone, so the box is open to all and its parent to nobody. */
static bool open_box(Local *local, Error **err)
{
    g_autofree char *box = local_box(local->job->session, local->job->member);
    const char *names[] = { SHIM_CONTROL_FIFO, SHIM_EVENTS_FIFO };
    int fds[] = { -1, -1 };
    bool made = mkdir(box, 0777) == 0 && chmod(box, 0777) == 0;
    for (int i = 0; made && i < 2; i++) {
        g_autofree char *path = g_build_filename(box, names[i], NULL);
        made = mkfifo(path, 0666) == 0 && chmod(path, 0666) == 0 &&
               (fds[i] = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC)) >= 0;
    }
    if (made) {
        local->inner = link_new(fds[0], fds[1], (LinkListener){ on_ready, on_inner_end, local });
        return true;
    }
    error_errno(err, "cannot make the FIFOs in %s", box);
    fd_close(&fds[0]);
    return error_hint(err, "put the run on a local file system, with --output");
}

static void add_outer_shim(GPtrArray *words, const Job *job, const Launch *launch)
{
    g_autofree char *report = private_path(job->session, job->member, BOX_REPORT);
    Member member = *job->member;
    words_addf(words, "--report=%s", report);
    if (launch->dir)
        words_addf(words, "--dir=%s", launch->dir);
    words_add(words, launch->kind == LAUNCH_WORKLOAD ? "--pin" : "--client", NULL);
    if (launch->kind == LAUNCH_BARE)
        member.resources = (Resources){ 0 }; /* they apply to the container, where we cannot look */
    if (launch->kind != LAUNCH_BOXED)
        shim_add_options(words, job->session, &member);
    sensing_add_sampler(words);
    words_extend(words, launch->options);
    words_add(words, "--", NULL);
}

bool local_start(Job *job, const Launch *launch, Error **err)
{
    Local *local = job->state = g_new(Local, 1);
    *local = (Local){ .job = job, .kind = launch->kind, .explain = launch->explain, .pid = -1 };
    g_autofree char *shim = file_own_program(SHIM_PROGRAM, err),
                    *log_path = session_path(job->session, job->member->log);
    g_autofree char *private = local_scratch(job->session, job->member);
    if (!shim)
        return false;
    auto_fd int log = open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0 || mkdir(private, 0700) != 0)
        return error_errno(err, "cannot create %s", log < 0 ? log_path : private);
    if (launch->kind == LAUNCH_BOXED && !open_box(local, err))
        return false;

    g_autoptr(GPtrArray) words = words_new();
    words_add(words, shim, NULL);
    add_outer_shim(words, job, launch);
    words_extend(words, launch->argv);
    int control[2] = { -1, -1 }, events[2] = { -1, -1 };
    if (pipe2(control, O_CLOEXEC) == 0 && pipe2(events, O_CLOEXEC) == 0) {
        Spawn spawn = { words_end(words),
                        launch->env,
                        { 0, log, log, [SHIM_CONTROL_FD] = control[0], [SHIM_EVENTS_FD] = events[1] } };
        local->pid = process_spawn(&spawn, err);
    } else {
        error_errno(err, "cannot make a pipe");
        error_hint(err, "raise the limit on open files (ulimit -n), or use fewer copies");
    }
    fd_close(&control[0]);
    fd_close(&events[1]);
    if (local->pid < 0) {
        fd_close(&control[1]);
        fd_close(&events[0]);
        return false;
    }
    local->outer = link_new(control[1], events[0],
                            (LinkListener){ local->inner ? on_client_ready : on_ready, on_outer_end, local });
    set_deadline(local, job->session->suite->engine.start_timeout);
    return true;
}

/* Whatever killed the runner may have killed the workload too, so those signals prove no failure. */
Adoption local_adopt(Job *job, LaunchKind kind)
{
    json_auto_t *report = saved_report(job, kind == LAUNCH_BOXED);
    const char *end = json_text_at(report, "end");
    json_int_t signal = json_integer_value(json_at(report, "signal"));
    if (!(text_is(end, END_EXITED) || text_is(end, END_TIMEOUT)) || signal == SIGKILL || signal == SIGTERM ||
        signal == SIGHUP)
        return ADOPT_GONE;
    conclude(job, report, kind == LAUNCH_BARE);
    return ADOPT_ENDED;
}

void local_go(Job *job)
{
    Local *local = job->state;
    if (local->ended || !workload_link(local))
        return;
    g_autofree char *line = g_strjoin(" ", SHIM_GO, job->roster, NULL);
    link_send(workload_link(local), line);
    set_deadline(local, job->member->timeout + BACKSTOP_S);
}

void local_stop(Job *job)
{
    Local *local = job->state;
    if (local->ended || local->stopping || !workload_link(local))
        return;
    local->stopping = true;
    link_send(local->ready ? workload_link(local) : local->outer, SHIM_STOP);
    set_deadline(local, BACKSTOP_S);
}

void local_release(Job *job)
{
    g_autofree Local *local = g_steal_pointer(&job->state);
    if (local) {
        if (local->outer && !job->unsaved)
            link_send(local->outer, SHIM_ACK);
        g_clear_handle_id(&local->deadline, g_source_remove);
        link_free(local->inner);
        link_free(local->outer);
        json_decref(local->inner_report);
        if (local->pid > 0)
            process_reap(local->pid, BACKSTOP_S);
    }
    g_autofree char *private = local_scratch(job->session, job->member);
    if (!job->unsaved)
        file_remove_tree(private, NULL);
}
