/* The life of a member whose shim runs somewhere else: in a child process, a pod or a batch job.
 *
 *   QUEUED --placed--> STARTING --ready--> WAITING --go--> RUNNING
 *
 * It may be stopped, or end, in any phase. RemoteJob keeps the phase and its deadline, and makes the calls
 * to the runner that engine.h promises. An engine supplies a transport, which carries "go" and "stop" to the
 * shim and reports what it hears. News may come late, twice or out of order: what no longer applies is
 * ignored. */
#pragma once

#include "base/os/alarm.h"
#include "engine/engine.h"
#include "shim/protocol.h"

/* A shim enforces its own deadlines. This is how long past one of them it gets to clean up and report. */
enum { REMOTE_GRACE_S = SHIM_GRACE_S + SHIM_KILL_WAIT_S + 18 };

/* How many times a transport is told of a missed deadline before the member is declared lost. */
enum { REMOTE_OVERDUE_CALLS = 2 };

typedef enum {
    REMOTE_QUEUED,   /* a scheduler has yet to give it a node */
    REMOTE_STARTING, /* its shim has yet to say "ready" */
    REMOTE_WAITING,  /* at the barrier, for "go" */
    REMOTE_RUNNING,
    REMOTE_PHASES,
} RemotePhase;

/* In seconds. */
typedef struct {
    double phase[REMOTE_PHASES];
    /* The time allowed after a stop, after the workload's end, and after each missed deadline. */
    double ending;
} RemoteLimits;

typedef struct RemoteJob RemoteJob;

/* All but release are called only while the job is live. */
typedef struct {
    /* Sends "go", with the Job's roster if it has one. Called at most once. */
    void (*go)(RemoteJob *remote);
    /* Sends "stop". Returns false if the member is failing anyway and should be left to say why. */
    bool (*stop)(RemoteJob *remote);
    /* The deadline has passed. Ends the job, or does something that soon will, such as killing it. */
    void (*overdue)(RemoteJob *remote);
    /* Removes what the member left, unless the Job is unsaved, and frees the struct that holds REMOTE. */
    void (*release)(RemoteJob *remote);
} RemoteTransport;

/* The first member of a transport's own struct. A transport reads these fields and never writes them. */
struct RemoteJob {
    Job *job;
    RemotePhase phase; /* the furthest that it has come */
    bool live;         /* it has begun, and not ended */
    bool stopping;     /* the runner has asked it to stop */
    bool finishing;    /* its workload is over, and the transport is collecting what is left */
    bool skips_barrier;

    const RemoteTransport *transport;
    RemoteLimits limits;
    double deadline;
    double due; /* when the timer should ring */
    int misses; /* of the deadline, in a row */
    Alarm timer, notice;
};

/* What JOB's suite allows. A transport may adjust it. */
RemoteLimits remote_limits(const Job *job);

/* Makes REMOTE the state of JOB. Until it has begun only release applies, so start and adopt may still fail.
 */
void remote_job_init(RemoteJob *remote, Job *job, const RemoteTransport *transport);

/* Starts the clock. From here on the runner is certain to hear of the end. */
void remote_job_begin(RemoteJob *remote, RemotePhase phase, RemoteLimits limits);

/* Says that the shim has already been sent "go". It will run as soon as it is ready, so the runner's READY is
 * not called. */
void remote_job_skip_barrier(RemoteJob *remote);

/* What a transport reports. The runner hears of it later, from the main loop. */
void remote_job_placed(RemoteJob *remote);
void remote_job_ready(RemoteJob *remote);
void remote_job_finishing(RemoteJob *remote);
void remote_job_end(RemoteJob *remote); /* the attempt is filled in */

/* Ends a member whose report will never come. One that is stopping counts as stopped, and WHY may then be
 * NULL. Any other is lost if it was running, and unstarted if it was not. */
void remote_job_abandon(RemoteJob *remote, const Error *why);

/* Moves the present deadline to UNTIL, a time of clock_now, if that is later. */
void remote_job_extend(RemoteJob *remote, double until);
bool remote_job_is_overdue(const RemoteJob *remote);

/* Keeps an overdue member from being declared lost. The transport must have a deadline of its own for that.
 */
void remote_job_keep_waiting(RemoteJob *remote);

/* These are operations of an Engine. Release accepts a JOB that has no state. */
void remote_job_go(Job *job);
void remote_job_stop(Job *job);
void remote_job_release(Job *job);
