#include "engine/slurm/jobs.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/shim/shim.h"
#include "engine/slurm/diagnosis.h"
#include "engine/slurm/events.h"
#include "engine/slurm/nodes.h"
#include "engine/slurm/script.h"
#include "shim/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>

enum {
    LEAST_ASK_S = 2, /* between two calls of squeue */
    MOST_ASK_S = 60,
    CAUSE_WAIT_S = 15, /* for Slurm to say why a job has ended */
    BACKSTOP_S = SHIM_GRACE_S + SHIM_KILL_WAIT_S + 18,
    QUEUE_TIMEOUT_S = 3600,
};

/* A step's job. */
typedef struct {
    char *name, *dir;
    char *id;     /* NULL if it is not known */
    char *reason; /* why it is pending, as far as is known */
    GPtrArray *tasks;
    bool submitted;
    bool lingers;   /* Slurm may have it, and not as ended */
    bool cut_short; /* some member did not come to its end, so neither will the job */
    bool unsaved;
    double queued, began, troubled; /* when each was first seen; 0 before that */
    double ask_at;
} Batch;

typedef struct {
    Job *job;
    Batch *batch;
    Events events;
    bool ready, going, stopping, ended;
    double deadline; /* once it is ready */
} Task;

struct Jobs {
    Session *session;
    GPtrArray *batches;
    GPtrArray *doomed; /* IDs, to be cancelled in one call */
    GPtrArray *queue;  /* Slurm's last answer, or NULL if it gave none */
    Pool *answer;      /* owns that */
    double asked, changed;
    bool complained;
    guint timer;
    int lock;
};

static gboolean on_tick(void *data);

static void tick_in(Jobs *jobs, double seconds)
{
    g_clear_handle_id(&jobs->timer, g_source_remove);
    jobs->timer = g_timeout_add((guint)(seconds * 1000), on_tick, jobs);
}

static void tick_now(Jobs *jobs)
{
    jobs->changed = clock_now();
    tick_in(jobs, 0);
}

/* The lock tells `seatrial clean` that the jobs have a runner. */
static Jobs *jobs_of(Session *session)
{
    Slurm *slurm = session->state;
    if (slurm->jobs)
        return slurm->jobs;
    g_autofree char *dir = session_path(session, SLURM_DIR), *lock = session_path(session, SLURM_LOCK);
    file_make_dirs(dir, NULL); /* what is then written there reports any trouble */
    Jobs *jobs = slurm->jobs = pool_alloc(slurm->pool, sizeof *jobs);
    *jobs = (Jobs){ session, pool_array(slurm->pool), words_new(), .answer = pool_new(),
                    .lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666) };
    for (int i = 0; i < 100 && flock(jobs->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        g_usleep(10000); /* a clean is looking at it */
    return jobs;
}

static Task *join_batch(Job *job)
{
    Jobs *jobs = jobs_of(job->session);
    g_autofree char *name = script_job_name(job->session, job->member);
    Batch *batch = jobs->batches->len ? jobs->batches->pdata[jobs->batches->len - 1] : NULL;
    if (!batch || !text_is(batch->name, name)) {
        batch = g_new(Batch, 1);
        *batch = (Batch){ g_steal_pointer(&name), script_job_dir(job->session, job->member),
                          .tasks = g_ptr_array_new(), .queued = clock_now() };
        g_ptr_array_add(jobs->batches, batch);
    }
    Task *task = job->state = g_new(Task, 1);
    *task = (Task){ job, batch };
    g_ptr_array_add(batch->tasks, task);
    tick_now(jobs);
    return task;
}

static bool submit(Session *session, Batch *batch, const Member *member, Error **err)
{
    g_autofree char *script = script_write(session, member, err),
                    *path = g_build_filename(batch->dir, SCRIPT_FILE, NULL),
                    *log = g_build_filename(batch->dir, SCRIPT_LOG, NULL);
    if (!script || !file_make_dirs(batch->dir, err) || !file_write(log, "", 0666, err) ||
        !file_write(path, script, 0666, err))
        return false;
    g_autoptr(GPtrArray) words = script_command(session, member);
    words_add(words, path, NULL);
    batch->lingers = true; /* even if sbatch fails, as when its answer is lost */
    g_autofree char *said = slurm_call(session, words_end(words), CAPTURE_INTERRUPTIBLE, err);
    if (!said)
        return false;
    /* A site's wrapper may print a notice first. Without an ID the job is found by its name. */
    const char *last = strrchr(g_strchomp(said), '\n') ? strrchr(said, '\n') + 1 : said;
    size_t digits = strspn(last, G_CSET_DIGITS);
    batch->id = digits && strchr(";", last[digits]) ? g_strndup(last, digits) : NULL;
    batch->submitted = true;
    batch->queued = clock_now();
    batch->ask_at = batch->queued + LEAST_ASK_S;
    return true;
}

bool jobs_start(Job *job, Error **err)
{
    Task *task = join_batch(job);
    if (!events_open(job, err))
        return false;
    if (job->member->alone)
        events_send(job, SHIM_GO);
    task->going = job->member->alone;
    return task->batch->tasks->len < job->member->fellows->len ||
           submit(job->session, task->batch, job->member, err);
}

/* A controller that does not answer is no reason to give up on jobs, which do not need it. */
static void ask_slurm(Jobs *jobs)
{
    g_autoptr(Error) err = NULL;
    pool_free(jobs->answer);
    jobs->queue = slurm_queue(jobs->session, CAPTURE_INTERRUPTIBLE, jobs->answer = pool_new(), &err);
    jobs->asked = clock_now();
    if (err && !jobs->complained)
        session_say(jobs->session, "warning: %s", err->message);
    jobs->complained = err;
}

static const SlurmJob *listed_job(const Jobs *jobs, Batch *batch)
{
    EACH(const SlurmJob, listed, jobs->queue)
        if (batch->id ? text_is(listed->id, batch->id) : text_is(listed->name, batch->name)) {
            batch->id = batch->id ? batch->id : g_strdup(listed->id);
            return listed;
        }
    return NULL;
}

static void note_place(const Task *task)
{
    Attempt *attempt = task->job->attempt;
    if (*task->events.node && !attempt->node)
        attempt->node = g_strdup(task->events.node);
    if (task->batch->id)
        attempt_note(attempt, "slurm_job", json_text(task->batch->id));
}

static void end_task(Jobs *jobs, Task *task)
{
    note_place(task);
    task->ended = true;
    jobs->changed = clock_now();
    task->job->ended(task->job);
}

/* Ends a task whose own end will not be heard. WHY may be NULL for one that is being stopped. */
static void abandon(Jobs *jobs, Task *task, const Error *why)
{
    if (task->ended)
        return;
    if (task->stopping)
        task->job->attempt->outcome = OUTCOME_STOPPED;
    else
        attempt_fail_with(task->job->attempt, task->ready && task->going ? OUTCOME_LOST : OUTCOME_UNSTARTED,
                          why);
    end_task(jobs, task);
}

static void set_deadline(Task *task)
{
    const Job *job = task->job;
    double allowed = task->stopping ? 0
                     : task->going  ? job->member->timeout
                                    : job->session->suite->engine.start_timeout;
    task->deadline = clock_now() + allowed + BACKSTOP_S;
}

static bool locate(const Task *task, Error **err)
{
    Job *job = task->job;
    if (!job->member->role.launcher || job->member->alone)
        return true;
    g_autofree char *address = nodes_address(job->session, task->events.node, err);
    if (address)
        shim_locate(job, address, task->events.port);
    return address;
}

static void follow_task(Jobs *jobs, Task *task)
{
    Job *job = task->job;
    Batch *batch = task->batch;
    if (batch->began)
        task->events = events_read(job);
    if (task->events.ready && !task->ready) {
        task->ready = true;
        jobs->changed = clock_now();
        set_deadline(task);
        g_autoptr(Error) err = NULL;
        if (!locate(task, &err)) {
            abandon(jobs, task, err);
            return;
        }
        if (!task->going && !task->stopping)
            job->ready(job);
    }
    if (task->events.exited && !task->events.signalled) {
        events_conclude(job, &task->events);
        end_task(jobs, task);
    } else if (task->stopping && (!task->ready || task->events.exited)) {
        abandon(jobs, task, NULL);
    } else if (task->events.signalled && !batch->troubled) {
        batch->troubled = batch->ask_at = clock_now();
    } else if (task->ready && clock_now() > task->deadline) {
        g_autoptr(Error) err = NULL;
        error_set(&err, "the node %s stopped answering", task->events.node);
        error_hint(&err, "check that node, and its mount of %s", job->session->dir);
        abandon(jobs, task, err);
    }
}

/* What srun said, without the lines that the script adds. */
static char *complaint_in(const char *log)
{
    const char *start = strstr(log, "srun: error: ");
    return start ? g_strndup(start, strcspn(start, "\n")) : g_strdup("it gave no reason");
}

static void judge_pending(Jobs *jobs, Batch *batch, const SlurmJob *listed, Error **err)
{
    const Member *member = ((Task *)batch->tasks->pdata[0])->job->member;
    if (diagnose_hopeless(listed->reason, member->node.name)) {
        error_set(err, "Slurm job %s cannot start: %s", batch->id, listed->reason);
        error_hint(err, "%s", diagnose_wait_hint(listed->reason));
    } else if (!text_is(listed->reason, "None") && !text_is(listed->reason, batch->reason)) {
        g_autofree char *reason = text_excerpt(listed->reason, 200);
        session_say(jobs->session, "%s: Slurm job %s is waiting: %s", member->bench_case->label, batch->id,
                    reason);
        g_free(batch->reason);
        batch->reason = g_strdup(listed->reason);
    }
}

/* What Slurm's answer means for a job with work left. HAD_BEGUN is from before it was asked. */
static void judge_answer(Jobs *jobs, Batch *batch, bool had_begun, const char *log, Error **err)
{
    const SlurmJob *listed = listed_job(jobs, batch);
    double now = clock_now();
    bool pending = listed && text_is(listed->state, "PENDING");
    if (pending && !had_begun) {
        judge_pending(jobs, batch, listed, err);
    } else if (listed && text_is(listed->state, "COMPLETING")) {
        batch->troubled = batch->troubled ? batch->troubled : now;
    } else if (!listed || !job_is_live(listed) || pending || strstr(listed->state, "REQUEUE")) {
        if (!listed || !(batch->troubled || strstr(log, SAID_BROKEN)) || !text_is(listed->state, "COMPLETED"))
            diagnose_end(batch->id ? batch->id : batch->name, listed, jobs->session->dir, err);
        else
            batch->troubled = now - CAUSE_WAIT_S;
    } else if (batch->troubled && batch->troubled < jobs->asked) {
        batch->troubled = now - CAUSE_WAIT_S; /* Slurm has not ended it, and so has no more to say */
    } else if (text_is(listed->state, "RUNNING") && !batch->began) {
        batch->began = now;
    }
}

static void judge_time(const Jobs *jobs, const Batch *batch, const char *log, Error **err)
{
    const EngineSettings *settings = &jobs->session->suite->engine;
    double now = clock_now(),
           patience = settings->cluster.queue_timeout > 0 ? settings->cluster.queue_timeout : QUEUE_TIMEOUT_S;
    const char *id = batch->id ? batch->id : batch->name;
    const Task *late = NULL;
    bool signalled = false;
    EACH(const Task, task, batch->tasks) {
        late = late || task->ready || task->ended ? late : task;
        signalled |= task->events.signalled;
    }
    if (batch->troubled && now >= batch->troubled + CAUSE_WAIT_S) {
        g_autofree char *complaint = complaint_in(log);
        if (signalled)
            error_set(err, "Slurm job %s was suspended or sent a signal, so its times mean nothing", id);
        else
            error_set(err, "Slurm job %s broke off: %s", id, complaint);
        error_hint(err, "sacct -j %s and the node's slurmd log may say more; --dry-run shows the job", id);
    } else if (!batch->began && now > batch->queued + patience) {
        error_set(err, "Slurm job %s did not start within %s: %s", id, duration_rounded(patience).text,
                  jobs->complained ? "the controller does not answer" : batch->reason ?: "no reason was given");
        error_hint(err, "%s", diagnose_wait_hint(batch->reason ?: ""));
    } else if (batch->began && late && now > batch->began + settings->start_timeout) {
        error_set(err, "Slurm job %s got its nodes, but did not start on %s within %s", id,
                  late->job->member->node.name ?: "them", duration_rounded(settings->start_timeout).text);
        error_hint(err, "check the node's prolog and its mount of %s, or raise engine.start_timeout",
                   jobs->session->dir);
    }
}

static bool has_work_left(const Batch *batch)
{
    EACH(const Task, task, batch->tasks)
        if (!task->ended)
            return true;
    return false;
}

static char *read_log(const Batch *batch)
{
    g_autofree char *path = g_build_filename(batch->dir, SCRIPT_LOG, NULL);
    return file_read(path, 16 * MIB, NULL, NULL) ?: g_strdup("");
}

/* Slurm was asked first and the log is read next, so whatever those say has ended has left its last word. */
static void follow_batch(Jobs *jobs, Batch *batch, bool asked)
{
    g_autofree char *log = read_log(batch);
    g_autoptr(Error) err = NULL;
    bool had_begun = batch->began;
    if (*log && !batch->began)
        batch->began = jobs->changed = clock_now();
    EACH(Task, task, batch->tasks)
        if (!task->ended)
            follow_task(jobs, task);
    if (!batch->submitted || !has_work_left(batch))
        return;

    const char *unshared = strstr(log, SAID_UNSHARED);
    if (unshared && strchr(unshared += strlen(SAID_UNSHARED), '\n')) {
        g_autofree char *node = g_strndup(unshared, strcspn(unshared, "\n"));
        diagnose_unshared(node, jobs->session->dir, &err);
    } else if (asked && jobs->queue) {
        judge_answer(jobs, batch, had_begun, log, &err);
    }
    if (!err)
        judge_time(jobs, batch, log, &err);
    if (strstr(log, SAID_BROKEN) && !batch->troubled)
        batch->troubled = batch->ask_at = clock_now();
    if (asked) /* the longer it has been as it is, the less often */
        batch->ask_at = jobs->asked + (batch->troubled ? 0 : MIN(jobs->asked - batch->queued, MOST_ASK_S));
    EACH(Task, task, err ? batch->tasks : NULL)
        abandon(jobs, task, err);
}

static void cancel_doomed(Jobs *jobs)
{
    g_autoptr(Error) err = NULL;
    if (!slurm_cancel(jobs->session, jobs->doomed, &err))
        session_say(jobs->session, "warning: %s; `seatrial clean -e slurm` cancels what is left",
                    err->message);
}

static gboolean on_tick(void *data)
{
    Jobs *jobs = data;
    jobs->timer = 0;
    cancel_doomed(jobs);
    bool due = false;
    guint tasks = 0;
    EACH(const Batch, batch, jobs->batches) {
        due |= batch->submitted && has_work_left(batch) && clock_now() >= batch->ask_at;
        tasks += batch->tasks->len;
    }
    if ((due = due && clock_now() >= jobs->asked + LEAST_ASK_S))
        ask_slurm(jobs);
    EACH(Batch, batch, jobs->batches)
        follow_batch(jobs, batch, due);
    /* The files too are read less often as nothing happens, and never more than 2,000 in a second. */
    if (tasks)
        tick_in(jobs, CLAMP((clock_now() - jobs->changed) / 20, 0.02, 1) + tasks / 2000.0);
    return G_SOURCE_REMOVE;
}

/* Whatever killed the runner, or cleaned up after it, may have ended the job too: that proves no failure. */
Adoption jobs_adopt(Job *job)
{
    Task *task = join_batch(job);
    Batch *batch = task->batch;
    Jobs *jobs = jobs_of(job->session);
    if (!jobs->asked)
        ask_slurm(jobs);
    const SlurmJob *listed = listed_job(jobs, batch);
    batch->submitted = g_file_test(batch->dir, G_FILE_TEST_IS_DIR);
    batch->lingers = !jobs->queue || (listed && job_is_live(listed));
    task->events = events_read(job);
    task->going = events_were_sent(job, SHIM_GO);
    task->ended = true;
    if (task->events.signalled || (events_were_sent(job, SHIM_STOP) && !job->member->support))
        return ADOPT_GONE;
    if (task->events.exited) {
        events_conclude(job, &task->events);
        note_place(task);
        return job->attempt->outcome == OUTCOME_LOST ? ADOPT_GONE : ADOPT_ENDED;
    }
    task->ended = !batch->submitted || !batch->lingers;
    /* One that is let go after the others would not have run together with them. */
    const Task *first = batch->tasks->pdata[0];
    task->ended |= !job->member->support && task->going != first->going;
    return task->ended ? ADOPT_GONE : task->going ? ADOPT_RUNNING : ADOPT_WAITING;
}

void jobs_go(Job *job)
{
    Task *task = job->state;
    if (task->ended || task->going)
        return;
    g_autofree char *line = g_strjoin(" ", SHIM_GO, job->roster, NULL);
    events_send(job, line);
    task->going = true;
    set_deadline(task);
    jobs_of(job->session)->changed = clock_now();
}

void jobs_stop(Job *job)
{
    Task *task = job->state;
    if (task->ended || task->stopping)
        return;
    events_send(job, SHIM_STOP);
    task->stopping = true;
    set_deadline(task);
    tick_now(jobs_of(job->session));
}

static void release_batch(Jobs *jobs, Batch *batch)
{
    if (!batch->unsaved && batch->cut_short && batch->lingers) {
        g_autofree char *name = g_strconcat("--name=", batch->name, NULL);
        if (batch->id)
            words_add(jobs->doomed, batch->id, NULL);
        else
            g_free(slurm_call(jobs->session, WORDS("scancel", "--me", name), CAPTURE_CLEANUP, NULL));
        tick_now(jobs);
    }
    if (!batch->unsaved)
        file_remove_tree(batch->dir, NULL);
    g_ptr_array_remove(jobs->batches, batch);
    g_ptr_array_unref(batch->tasks);
    g_free(batch->name);
    g_free(batch->dir);
    g_free(batch->id);
    g_free(batch->reason);
    g_free(batch);
}

void jobs_release(Job *job)
{
    g_autofree Task *task = g_steal_pointer(&job->state);
    Batch *batch = task->batch;
    if (!job->unsaved)
        events_remove(job);
    batch->unsaved |= job->unsaved;
    batch->cut_short |= !task->events.exited || task->events.signalled;
    g_ptr_array_remove(batch->tasks, task);
    if (batch->tasks->len == 0)
        release_batch(jobs_of(job->session), batch);
}

void jobs_close(Session *session)
{
    Jobs *jobs = ((Slurm *)session->state)->jobs;
    if (!jobs)
        return;
    g_clear_handle_id(&jobs->timer, g_source_remove);
    cancel_doomed(jobs);
    g_ptr_array_unref(jobs->doomed);
    pool_free(jobs->answer);
    g_autofree char *dir = session_path(session, SLURM_DIR), *lock = session_path(session, SLURM_LOCK);
    fd_close(&jobs->lock);
    unlink(lock);
    rmdir(dir);
}
