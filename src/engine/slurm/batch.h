/* The Slurm job that runs one step's members. These functions submit it, and work out from squeue and from
 * its log whether it has begun or gone wrong. */
#pragma once

#include "engine/slurm/slurm.h"

typedef struct {
    Session *session;
    const Member *first; /* the first member of its step */
    char *name, *dir;
    char *id;           /* NULL if it is not known */
    char *reason;       /* why it is pending, as far as is known */
    GPtrArray *members; /* for the owner's use */
    /* The limit on submitted jobs that is keeping it from being submitted, or NULL. */
    const char *limit;
    bool submitted;
    /* It is pending on a limit that this run's other jobs may count against. */
    bool awaits_turn;
    bool began;       /* it has its nodes */
    bool may_be_live; /* Slurm may still have it pending or running */
    bool signalled;   /* one of its members got a signal, or was suspended */
    /* Some member did not finish, so the job will not end by itself. */
    bool cut_short;
    bool keep;         /* a resumed run will need it, since the journal could not be written */
    double queued;     /* when it was submitted */
    double troubled;   /* when it first showed signs of having ended early, or 0 */
    double next_query; /* when squeue should be asked about it */
} BatchJob;

/* One answer of squeue. */
typedef struct {
    GPtrArray *jobs;   /* of SlurmJob; NULL if the controller did not answer */
    GHashTable *by_id; /* the same jobs, by ID */
    double asked;      /* when squeue was asked; 0 if never */
} QueueListing;

BatchJob *batch_job_new(Session *session, const Member *member);
void batch_job_free(BatchJob *batch);

/* If Slurm has too many jobs to accept this one now, this still succeeds, and sets batch->limit. */
bool batch_job_submit(BatchJob *batch, Error **err);

/* In place of submitting it: learns what became of the job that an earlier runner submitted. */
void batch_job_adopt(BatchJob *batch, const QueueListing *queue);

/* What the script and srun have printed so far. The caller frees it. */
char *batch_job_read_log(const BatchJob *batch);

/* Notes that the job seems to have ended early. squeue is asked at once, and Slurm gets a short while to give
 * the cause. */
void batch_job_suspect(BatchJob *batch);

/* Checks a job whose members have work left, and fails if it will never do that work. QUEUE is NULL unless
 * squeue was asked just before LOG was read. */
bool batch_job_check(BatchJob *batch, const char *log, const QueueListing *queue, Error **err);

/* Sets ERR to say that the job has not begun within SECONDS or, if it has, that LATE has not started. */
void batch_job_explain_delay(const BatchJob *batch, const Member *late, double seconds,
                             const QueueListing *queue, Error **err);
