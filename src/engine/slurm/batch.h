/* The Slurm job that holds one step's members: submitting it, and telling from squeue and from its log
 * whether it has begun or gone wrong. */
#pragma once

#include "engine/slurm/slurm.h"

typedef struct {
    Session *session;
    const Member *first; /* of its step */
    char *name, *dir;
    char *id;           /* NULL if it is not known */
    char *reason;       /* why it is pending, as far as is known */
    GPtrArray *members; /* for the owner's use */
    const char *limit;  /* while it waits to be submitted: the limit on submitted jobs that keeps it back */
    bool submitted;
    bool awaits_turn;  /* it is kept back by a limit that this run's other jobs may count against */
    bool began;        /* it has its nodes */
    bool may_be_live;  /* Slurm may still have it pending or running */
    bool signalled;    /* one of its members got a signal, or was suspended */
    bool cut_short;    /* some member did not come to its end, so neither will the job */
    bool keep;         /* a resumed run will need it, since the journal could not be written */
    double queued;     /* when it was submitted */
    double troubled;   /* when it first showed signs of having ended early, or 0 */
    double next_query; /* when squeue should be asked about it */
} BatchJob;

/* One answer of squeue. */
typedef struct {
    GPtrArray *jobs;   /* of SlurmJob; NULL if the controller did not answer */
    GHashTable *by_id; /* the same */
    double asked;      /* when; 0 if it never was */
} QueueListing;

BatchJob *batch_job_new(Session *session, const Member *member);
void batch_job_free(BatchJob *batch);

/* If Slurm holds too many jobs to take it now, that is no failure, and LIMIT is set. */
bool batch_job_submit(BatchJob *batch, Error **err);

/* In place of submitting it: learns what became of the job that an earlier runner submitted. */
void batch_job_adopt(BatchJob *batch, const QueueListing *queue);

/* What the script and srun have printed so far. The caller frees it. */
char *batch_job_read_log(const BatchJob *batch);

/* Has squeue asked at once, and from then on gives Slurm a short while to say why the job ended. */
void batch_job_suspect(BatchJob *batch);

/* For a job whose members have work left: fails if it will never do that work. QUEUE is NULL unless squeue
 * was asked just before LOG was read. */
bool batch_job_check(BatchJob *batch, const char *log, const QueueListing *queue, Error **err);

/* Sets ERR to say that the job has not begun within SECONDS or, if it has, that LATE has not started. */
void batch_job_explain_delay(const BatchJob *batch, const Member *late, double seconds,
                             const QueueListing *queue, Error **err);
