/* A session with Slurm, through its commands. */
#pragma once

#include "base/os/process.h"
#include "engine/engine.h"
#include "engine/slurm/listing.h"

#define SLURM_DIR ".slurm" /* in the run's directory, while it has jobs */
#define SLURM_LOCK SLURM_DIR "/runner"
#define JOB_PREFIX "seatrial-"

typedef struct SlurmPoller SlurmPoller;

typedef struct {
    char **env;          /* for Slurm's commands, and so for the jobs */
    GPtrArray *nodes;    /* of SinfoRow: those of the partitions in use, each once */
    GPtrArray *listed;   /* of SinfoRow, in every partition */
    GHashTable *by_name; /* of those in NODES */
    Session container;   /* apptainer's, once a member has needed it */
    SlurmPoller *poller; /* once a member has been started or adopted */
    Pool *pool;
} Slurm;

/* SECRET is the run's, for SECRET_VARIABLE. */
Slurm *slurm_new(const Suite *suite, const char *secret);

/* Runs one of Slurm's commands, and returns its output. It fails with the command's own complaint. */
char *slurm_call(const Session *session, const char *const *argv, CaptureMode mode, Error **err);

/* This user's jobs, as SlurmJob, with those that ended in the last few minutes. */
GPtrArray *slurm_queue(const Session *session, CaptureMode mode, Pool *pool, Error **err);

/* One call for all of IDS, which is emptied. */
bool slurm_cancel(const Session *session, GPtrArray *ids, Error **err);

/* The partitions that were asked for, with commas between, or NULL. */
const char *slurm_partition(const Session *session);
