#include "engine/slurm/jobs.h"

#include "base/os/file.h"
#include "engine/local/local.h"
#include "engine/shim/shim.h"
#include "engine/slurm/events.h"
#include "engine/slurm/nodes.h"
#include "engine/slurm/poller.h"
#include "engine/slurm/script.h"

typedef struct {
    RemoteJob remote;
    SlurmPoller *poller;
    BatchJob *batch;
    ShimEvents events;
} BatchMember;

static void note_place(const BatchMember *member)
{
    Attempt *attempt = member->remote.job->attempt;
    if (*member->events.node && !attempt->node)
        attempt->node = g_strdup(member->events.node);
    if (member->batch->id)
        attempt_note(attempt, "slurm_job", json_text(member->batch->id));
}

static void abandon(BatchMember *member, const Error *why)
{
    if (!member->remote.live)
        return;
    note_place(member);
    remote_job_abandon(&member->remote, why);
}

static bool locate(const BatchMember *member, Error **err)
{
    Job *job = member->remote.job;
    if (!job->member->role.launcher || job->member->alone)
        return true;
    g_autofree char *address = nodes_address(job->session, member->events.node, err);
    if (address)
        shim_locate(job, address, member->events.port);
    return address;
}

/* Acts on what the member's events say. */
static void follow_member(BatchMember *member)
{
    RemoteJob *remote = &member->remote;
    const ShimEvents *events = &member->events;
    g_autoptr(Error) err = NULL;
    if (events->ready && remote->phase < REMOTE_WAITING) {
        note_place(member);
        remote_job_ready(remote);
        poller_wake(member->poller);
        if (!locate(member, &err)) {
            abandon(member, err);
            return;
        }
    }
    bool ready = remote->phase >= REMOTE_WAITING;
    if (events->exited && !events->signalled) {
        events_conclude(remote->job, events);
        note_place(member);
        remote_job_end(remote);
        poller_wake(member->poller);
    } else if (remote->stopping && (!ready || events->exited)) {
        abandon(member, NULL);
    } else if (events->signalled && !member->batch->troubled) {
        batch_job_suspect(member->batch);
    } else if (ready && remote_job_is_overdue(remote)) {
        error_set(&err, "the node %s stopped answering", events->node);
        error_hint(&err, "check that node, and its mount of %s", remote->job->session->dir);
        abandon(member, err);
    }
    member->batch->signalled |= events->signalled;
}

/* The members run together or not at all, so one that is late in starting fails the whole job. */
static bool check_start(const BatchJob *batch, Error **err)
{
    EACH(BatchMember, member, batch->members) {
        RemoteJob *remote = &member->remote;
        if (batch->began)
            remote_job_placed(remote);
        /* It is waiting behind the run's own jobs, which all have deadlines. */
        else if (batch->limit || batch->awaits_turn)
            remote_job_extend(remote, poller_last_work(member->poller) + remote->limits.phase[REMOTE_QUEUED]);
        if (remote->phase < REMOTE_WAITING && remote_job_is_overdue(remote)) {
            batch_job_explain_delay(batch, remote->job->member, remote->limits.phase[remote->phase],
                                    poller_queue(member->poller, false), err);
            return false;
        }
    }
    return true;
}

static bool submit(BatchJob *batch, Error **err)
{
    const BatchMember *first = batch->members->pdata[0];
    if (!poller_submit(first->poller, batch, err))
        return false;
    /* The time that it took to submit was not spent in the queue. */
    if (batch->submitted)
        EACH(BatchMember, member, batch->members)
            remote_job_extend(&member->remote, batch->queued + member->remote.limits.phase[REMOTE_QUEUED]);
    return true;
}

static bool follow_batch(BatchJob *batch, const QueueListing *queue)
{
    g_autofree char *log = batch->submitted ? batch_job_read_log(batch) : g_strdup("");
    bool work_left = false, measuring = false;
    EACH(BatchMember, member, batch->members) {
        if (!member->remote.live)
            continue;
        if (*log && member->remote.phase == REMOTE_QUEUED)
            poller_wake(member->poller);
        if (*log || batch->began)
            member->events = events_read(member->remote.job);
        follow_member(member);
        work_left |= member->remote.live;
        measuring |= member->remote.live && !member->remote.job->member->support;
    }
    g_autoptr(Error) err = NULL;
    /* A job with only supporting members left is not checked. If the runner was suspended, those run on until
     * the job's time limit, which is no failure. */
    if (!measuring || (!batch->submitted && !batch->limit))
        return work_left;
    if ((batch->submitted ? batch_job_check(batch, log, queue, &err) : submit(batch, &err)) &&
        check_start(batch, &err))
        return true;
    EACH(BatchMember, member, batch->members)
        abandon(member, err);
    return false;
}

static void poll_now(RemoteJob *remote)
{
    poller_wake(((BatchMember *)remote)->poller);
}

static void send_go(RemoteJob *remote)
{
    g_autofree char *line = g_strjoin(" ", SHIM_GO, remote->job->roster, NULL);
    events_send(remote->job, line);
    poll_now(remote);
}

static bool send_stop(RemoteJob *remote)
{
    events_send(remote->job, SHIM_STOP);
    poll_now(remote);
    return true;
}

static void release(RemoteJob *remote)
{
    g_autofree BatchMember *member = (BatchMember *)remote;
    BatchJob *batch = member->batch;
    if (!remote->job->unsaved)
        events_remove(remote->job);
    batch->keep |= remote->job->unsaved;
    batch->cut_short |= !member->events.exited || member->events.signalled;
    g_ptr_array_remove(batch->members, member);
    if (batch->members->len == 0)
        poller_remove(member->poller, batch);
}

/* An overdue member is left to the next poll, which first reads its events once more. */
static const RemoteTransport transport = { send_go, send_stop, poll_now, release };

static BatchMember *join_batch(Job *job)
{
    Slurm *slurm = job->session->state;
    if (!slurm->poller)
        slurm->poller = poller_new(job->session, follow_batch);
    BatchMember *member = g_new(BatchMember, 1);
    *member = (BatchMember){ .poller = slurm->poller, .batch = poller_job_for(slurm->poller, job->member) };
    remote_job_init(&member->remote, job, &transport);
    g_ptr_array_add(member->batch->members, member);
    return member;
}

static RemoteLimits limits_of(const Job *job)
{
    RemoteLimits limits = remote_limits(job);
    double longer =
        ((const Slurm *)job->session->state)->start_timeout - job->session->suite->engine.start_timeout;
    limits.phase[REMOTE_STARTING] += longer;
    limits.phase[REMOTE_WAITING] += longer;
    return limits;
}

bool jobs_start(Job *job, Error **err)
{
    BatchMember *member = join_batch(job);
    BatchJob *batch = member->batch;
    if (!events_open(job, err))
        return false;
    if (job->member->alone) {
        events_send(job, SHIM_GO);
        remote_job_skip_barrier(&member->remote);
    }
    if (batch->members->len == job->member->step_members->len && !submit(batch, err))
        return false;
    remote_job_begin(&member->remote, REMOTE_QUEUED, limits_of(job));
    return true;
}

/* Whatever killed the runner, or cleaned up after it, may have ended the job too, so a lost member is run
 * again rather than failed. So is any failed member if the run directory has moved, since its script names
 * the old path. */
Adoption jobs_adopt(Job *job)
{
    BatchMember *member = join_batch(job);
    BatchJob *batch = member->batch;
    batch_job_adopt(batch, poller_queue(member->poller, true));
    member->events = events_read(job);
    bool going = events_were_sent(job, SHIM_GO);
    if (going)
        remote_job_skip_barrier(&member->remote);
    if (member->events.signalled || (events_were_sent(job, SHIM_STOP) && !job->member->support))
        return ADOPT_GONE;
    if (member->events.exited) {
        events_conclude(job, &member->events);
        note_place(member);
        Outcome outcome = job->attempt->outcome;
        return outcome == OUTCOME_LOST || (outcome != OUTCOME_OK && job->session->moved) ? ADOPT_GONE
                                                                                         : ADOPT_ENDED;
    }
    /* A member that is sent "go" after the others would not have run together with them. */
    const BatchMember *first = batch->members->pdata[0];
    if (!batch->submitted || !batch->may_be_live || job->session->moved ||
        (!job->member->support && going != first->remote.skips_barrier))
        return ADOPT_GONE;
    remote_job_begin(&member->remote, REMOTE_QUEUED, limits_of(job));
    return going ? ADOPT_RUNNING : ADOPT_WAITING;
}

bool jobs_tidy(Session *session, G_GNUC_UNUSED Error **err)
{
    if (!session->resumed)
        return true;
    Slurm *slurm = session->state;
    slurm->poller = poller_new(session, follow_batch);
    EACH(const SlurmJob, job, poller_queue(slurm->poller, true)->jobs) {
        const Step *step = record_find_step(session->record, script_step_of(session, job->name));
        if (step && step->ended && job_is_live(job))
            poller_cancel(slurm->poller, job->id);
    }
    local_tidy(session);
    EACH(const Step, step, session->record->steps) {
        g_autofree char *dir = g_strdup_printf("%s/" SLURM_DIR "/%ld", session->dir, step->id);
        if (step->ended)
            file_remove_tree(dir, NULL);
    }
    return true;
}

void jobs_close(Session *session)
{
    g_clear_pointer(&((Slurm *)session->state)->poller, poller_free);
}
