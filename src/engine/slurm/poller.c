#include "engine/slurm/poller.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "engine/slurm/backlog.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

enum { QUERY_GAP_S = 2, MOST_READS_PER_S = 2000 };

struct SlurmPoller {
    Session *session;
    BatchFollower follow;
    GPtrArray *batches;
    GPtrArray *to_cancel; /* of IDs */
    QueueListing queue;
    Pool *queue_pool;
    Backlog *backlog;
    double changed; /* when something last happened */
    double worked;  /* see poller_last_work */
    /* The earliest time for the next poll, which keeps the rate of reads bounded however many jobs there
     * are. */
    double earliest;
    guint timer;
    int lock;
};

SlurmPoller *poller_new(Session *session, BatchFollower follow)
{
    g_autofree char *dir = session_path(session, SLURM_DIR), *lock = session_path(session, SLURM_LOCK);
    file_make_dirs(dir, NULL); /* if this fails, so does writing the first job, which says why */
    SlurmPoller *poller = g_new(SlurmPoller, 1);
    *poller = (SlurmPoller){ session,
                             follow,
                             g_ptr_array_new(),
                             words_new(),
                             .queue_pool = pool_new(),
                             .backlog = backlog_new(),
                             .lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666) };
    for (int i = 0; i < 100 && flock(poller->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        g_usleep(10000); /* `seatrial clean` takes it for a moment, to test it */
    return poller;
}

/* A controller that does not answer is no reason to give up on jobs, which do not need it. */
static void ask_squeue(SlurmPoller *poller)
{
    g_autoptr(Error) err = NULL;
    bool warned = poller->queue.asked && !poller->queue.jobs;
    pool_free(poller->queue_pool);
    poller->queue_pool = pool_new();
    poller->queue.jobs = slurm_queue(poller->session, CAPTURE_INTERRUPTIBLE, poller->queue_pool, &err);
    poller->queue.asked = clock_now();
    poller->queue.by_id = pool_text_table(poller->queue_pool);
    EACH(SlurmJob, job, poller->queue.jobs)
        g_hash_table_insert(poller->queue.by_id, (void *)job->id, job);
    if (err && !warned)
        session_say(poller->session, "warning: %s", err->message);
}

const QueueListing *poller_queue(SlurmPoller *poller, bool ask)
{
    if (ask && !poller->queue.asked)
        ask_squeue(poller);
    return &poller->queue;
}

static void cancel_removed(SlurmPoller *poller)
{
    g_autoptr(Error) err = NULL;
    if (!slurm_cancel(poller->session, poller->to_cancel, &err))
        session_say(poller->session, "warning: %s; `seatrial clean -e slurm` cancels what is left",
                    err->message);
}

static bool query_is_due(const SlurmPoller *poller)
{
    EACH(const BatchJob, batch, poller->batches)
        if (batch->submitted && clock_now() >= batch->next_query)
            return clock_now() >= poller->queue.asked + QUERY_GAP_S;
    return false;
}

static gboolean on_poll(void *data);

static void poll_in(SlurmPoller *poller, double seconds)
{
    g_clear_handle_id(&poller->timer, g_source_remove);
    poller->timer = g_timeout_add((guint)(seconds * 1000), on_poll, poller);
}

/* Slurm is asked before the files are read, so a job that it lists as ended has written all that it will. */
static gboolean on_poll(void *data)
{
    SlurmPoller *poller = data;
    poller->timer = 0;
    cancel_removed(poller);
    bool asking = query_is_due(poller);
    if (asking)
        ask_squeue(poller);
    double members = 0;
    EACH(BatchJob, batch, poller->batches) {
        if (!poller->follow(batch, asking ? &poller->queue : NULL))
            batch->next_query = G_MAXDOUBLE;
        else if (batch->began)
            poller->worked = clock_now();
        members += batch->submitted ? batch->members->len : 0;
    }
    poller->earliest = clock_now() + members / MOST_READS_PER_S;
    if (poller->batches->len)
        poll_in(poller, CLAMP((clock_now() - poller->changed) / 20, 0.02, 1) + members / MOST_READS_PER_S);
    return G_SOURCE_REMOVE;
}

void poller_wake(SlurmPoller *poller)
{
    poller->changed = clock_now();
    poll_in(poller, MAX(0, poller->earliest - poller->changed));
}

bool poller_submit(SlurmPoller *poller, BatchJob *batch, Error **err)
{
    return backlog_submit(poller->backlog, batch, err);
}

double poller_last_work(const SlurmPoller *poller)
{
    return poller->worked;
}

/* A step's members are started one after another, so its job can only be the newest. */
BatchJob *poller_job_for(SlurmPoller *poller, const Member *member)
{
    GPtrArray *batches = poller->batches;
    BatchJob *newest = batches->len ? batches->pdata[batches->len - 1] : NULL;
    if (!newest || newest->first->step_members != member->step_members)
        g_ptr_array_add(batches, newest = batch_job_new(poller->session, member));
    poller_wake(poller);
    return newest;
}

void poller_cancel(SlurmPoller *poller, const char *id)
{
    words_add(poller->to_cancel, id, NULL);
    poller_wake(poller);
}

void poller_remove(SlurmPoller *poller, BatchJob *batch)
{
    if (!batch->keep && batch->cut_short && batch->may_be_live) {
        if (batch->id)
            poller_cancel(poller, batch->id);
        else
            slurm_cancel_named(poller->session, batch->name);
    }
    if (!batch->cut_short)
        poller->worked = clock_now();
    if (batch->submitted)
        backlog_retry_soon(poller->backlog);
    if (!batch->keep)
        file_remove_tree(batch->dir, NULL);
    g_ptr_array_remove(poller->batches, batch);
    batch_job_free(batch);
}

void poller_free(SlurmPoller *poller)
{
    if (!poller)
        return;
    g_autofree char *dir = session_path(poller->session, SLURM_DIR),
                    *lock = session_path(poller->session, SLURM_LOCK);
    g_clear_handle_id(&poller->timer, g_source_remove);
    cancel_removed(poller);
    g_ptr_array_unref(poller->to_cancel);
    g_ptr_array_unref(poller->batches);
    pool_free(poller->queue_pool);
    backlog_free(poller->backlog);
    fd_close(&poller->lock);
    unlink(lock);
    rmdir(dir);
    g_free(poller);
}
