/* Keeps a run's batch jobs under watch. Their progress is in files in the run's directory, which are read
 * often. Slurm is asked seldom, with one squeue for them all and one scancel. */
#pragma once

#include "engine/slurm/batch.h"

/* Called on every poll for each job. QUEUE is NULL unless squeue has just been asked. Returns whether the job
 * has work left. */
typedef bool (*BatchFollower)(BatchJob *batch, const QueueListing *queue);

/* It holds the lock that tells `seatrial clean` that the jobs have a runner. */
SlurmPoller *poller_new(Session *session, BatchFollower follow);
void poller_free(SlurmPoller *poller); /* once every job has been removed; accepts NULL */

/* The job of MEMBER's step, which is new for the step's first member. The poller owns it. */
BatchJob *poller_job_for(SlurmPoller *poller, const Member *member);

/* See backlog_submit. */
bool poller_submit(SlurmPoller *poller, BatchJob *batch, Error **err);

/* When one of the run's jobs was last seen at work, or 0. */
double poller_last_work(const SlurmPoller *poller);

/* Cancels BATCH if it would not end by itself, removes its files, and frees it. */
void poller_remove(SlurmPoller *poller, BatchJob *batch);

/* The last answer of squeue. With ASK, it is asked now if it never has been. */
const QueueListing *poller_queue(SlurmPoller *poller, bool ask);

/* Polls grow rarer while nothing happens. This says that something has, and polls as soon as the
 * limit on reads allows. */
void poller_wake(SlurmPoller *poller);

/* With the next poll, or when the poller is freed. */
void poller_cancel(SlurmPoller *poller, const char *id);
