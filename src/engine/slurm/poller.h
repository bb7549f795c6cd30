/* Polls a run's batch jobs. Their progress is in files in the run directory, which are read often. Slurm
 * itself is asked seldom, with one squeue and one scancel for all the jobs. */
#pragma once

#include "engine/slurm/batch.h"

/* Called on every poll for each job. QUEUE is NULL unless squeue has just been asked. Returns whether the job
 * has work left. */
typedef bool (*BatchFollower)(BatchJob *batch, const QueueListing *queue);

/* The poller holds a lock, by which `seatrial clean` can tell that the jobs still have a runner. */
SlurmPoller *poller_new(Session *session, BatchFollower follow);
void poller_free(SlurmPoller *poller); /* once every job has been removed; accepts NULL */

/* Returns the job of MEMBER's step, creating it for the step's first member. The poller owns it. */
BatchJob *poller_job_for(SlurmPoller *poller, const Member *member);

/* See backlog_submit. */
bool poller_submit(SlurmPoller *poller, BatchJob *batch, Error **err);

/* When one of the run's jobs was last seen at work, or 0. */
double poller_last_work(const SlurmPoller *poller);

/* Cancels BATCH if it would not end by itself, removes its files, and frees it. */
void poller_remove(SlurmPoller *poller, BatchJob *batch);

/* The last answer of squeue. With ASK, it is asked now if it never has been. */
const QueueListing *poller_queue(SlurmPoller *poller, bool ask);

/* Says that something has happened, so that the next poll comes as soon as the limit on reads allows. Polls
 * grow rarer while nothing happens. */
void poller_wake(SlurmPoller *poller);

/* Cancels the job with the next poll, or when the poller is freed. */
void poller_cancel(SlurmPoller *poller, const char *id);
