#include "engine/remote/remote-job.h"

#include "base/os/clock.h"

enum { USUAL_QUEUE_TIMEOUT_S = 3600, LONGEST_TIMER_S = 24 * 3600 };

/* The last seconds before a deadline are counted one at a time, and only while the runner is running. A
 * runner that was suspended therefore has time to read what happened meanwhile before it gives up on
 * anything. */
enum { COUNTDOWN_S = 15, COUNT_S = 1 };

RemoteLimits remote_limits(const Job *job)
{
    const EngineSettings *engine = &job->session->suite->engine;
    double queue = engine->kubernetes.queue_timeout;
    return (RemoteLimits){
        .phase[REMOTE_QUEUED] = queue > 0 ? queue : USUAL_QUEUE_TIMEOUT_S,
        .phase[REMOTE_STARTING] = engine->start_timeout,
        .phase[REMOTE_WAITING] = engine->start_timeout + REMOTE_GRACE_S,
        .phase[REMOTE_RUNNING] = job->member->timeout + REMOTE_GRACE_S,
        .ending = REMOTE_GRACE_S,
    };
}

static void on_timer(void *data);

/* The priority is low so that, after the runner was suspended, a report that has arrived is read first. */
static void arm_timer(RemoteJob *remote)
{
    double now = clock_now(), left = MAX(0, remote->deadline - now);
    double seconds = CLAMP(left - COUNTDOWN_S, MIN(left, COUNT_S), LONGEST_TIMER_S);
    remote->due = seconds < left ? now + seconds : remote->deadline;
    alarm_set_idle(&remote->timer, seconds, on_timer, remote);
}

static void set_deadline(RemoteJob *remote, double seconds)
{
    remote->deadline = clock_now() + seconds;
    remote->misses = 0;
    arm_timer(remote);
}

static void miss_deadline(RemoteJob *remote)
{
    if (++remote->misses > REMOTE_OVERDUE_CALLS) {
        attempt_fail(remote->job->attempt, OUTCOME_LOST, "it stopped answering, and could not be ended");
        attempt_hint(remote->job->attempt, "look on its node for processes in state D, and at dmesg");
        remote_job_end(remote);
        return;
    }
    remote->transport->overdue(remote);
    if (remote->misses) /* the transport has not set a new deadline */
        remote->deadline = clock_now() + remote->limits.ending;
}

/* The timer may ring early, since extending the deadline does not move it. */
static void on_timer(void *data)
{
    RemoteJob *remote = data;
    double left = remote->deadline - remote->due;
    if (left > 0)
        remote->deadline = MAX(remote->deadline, clock_now() + MIN(left, COUNTDOWN_S));
    else
        miss_deadline(remote);
    if (remote->live)
        arm_timer(remote);
}

void remote_job_extend(RemoteJob *remote, double until)
{
    if (until <= remote->deadline)
        return;
    remote->deadline = until;
    remote->misses = 0;
}

bool remote_job_is_overdue(const RemoteJob *remote)
{
    return remote->live && remote->misses;
}

void remote_job_keep_waiting(RemoteJob *remote)
{
    remote->misses = MIN(remote->misses, 1);
}

static bool is_ending(const RemoteJob *remote)
{
    return remote->stopping || remote->finishing;
}

/* The runner may release the job from either callback. */
static void on_notice(void *data)
{
    RemoteJob *remote = data;
    if (!remote->live)
        remote->job->ended(remote->job);
    else if (!is_ending(remote))
        remote->job->ready(remote->job);
}

static void notify_runner(RemoteJob *remote)
{
    if (!alarm_is_set(&remote->notice))
        alarm_set(&remote->notice, 0, on_notice, remote);
}

/* Phases only go forward. Progress wins no more time for a member that should be ending. */
static bool advance(RemoteJob *remote, RemotePhase phase)
{
    if (!remote->live || phase <= remote->phase)
        return false;
    remote->phase = phase;
    if (!is_ending(remote))
        set_deadline(remote, remote->limits.phase[phase]);
    return true;
}

void remote_job_init(RemoteJob *remote, Job *job, const RemoteTransport *transport)
{
    *remote = (RemoteJob){ .job = job, .transport = transport };
    job->state = remote;
}

void remote_job_begin(RemoteJob *remote, RemotePhase phase, RemoteLimits limits)
{
    remote->live = true;
    remote->phase = phase;
    remote->limits = limits;
    set_deadline(remote, limits.phase[phase]);
}

void remote_job_skip_barrier(RemoteJob *remote)
{
    remote->skips_barrier = true;
}

void remote_job_placed(RemoteJob *remote)
{
    advance(remote, REMOTE_STARTING);
}

void remote_job_ready(RemoteJob *remote)
{
    if (remote->skips_barrier)
        advance(remote, REMOTE_RUNNING);
    else if (advance(remote, REMOTE_WAITING))
        notify_runner(remote);
}

void remote_job_finishing(RemoteJob *remote)
{
    if (!remote->live || remote->finishing)
        return;
    remote->finishing = true;
    set_deadline(remote, remote->limits.ending);
}

void remote_job_end(RemoteJob *remote)
{
    if (!remote->live)
        return;
    remote->live = false;
    alarm_clear(&remote->timer);
    notify_runner(remote);
}

void remote_job_abandon(RemoteJob *remote, const Error *why)
{
    Attempt *attempt = remote->job->attempt;
    if (!remote->live)
        return;
    if (remote->stopping)
        attempt->outcome = OUTCOME_STOPPED;
    else
        attempt_fail_with(attempt, remote->phase == REMOTE_RUNNING ? OUTCOME_LOST : OUTCOME_UNSTARTED, why);
    remote_job_end(remote);
}

void remote_job_go(Job *job)
{
    RemoteJob *remote = job->state;
    if (remote->phase == REMOTE_WAITING && !is_ending(remote) && advance(remote, REMOTE_RUNNING))
        remote->transport->go(remote);
}

void remote_job_stop(Job *job)
{
    RemoteJob *remote = job->state;
    if (!remote->live || is_ending(remote) || !remote->transport->stop(remote) || !remote->live)
        return;
    remote->stopping = true;
    set_deadline(remote, remote->limits.ending);
}

void remote_job_release(Job *job)
{
    RemoteJob *remote = g_steal_pointer(&job->state);
    if (!remote)
        return;
    remote->live = false;
    alarm_clear(&remote->timer);
    alarm_clear(&remote->notice);
    remote->transport->release(remote);
}
