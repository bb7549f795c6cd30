/* A session with Slurm, through its commands. */
#pragma once

#include "base/os/process.h"
#include "engine/engine.h"
#include "engine/slurm/listing.h"

#define SLURM_DIR ".slurm" /* in the run's directory, while it has jobs */
#define SLURM_LOCK SLURM_DIR "/runner"
#define JOB_PREFIX "seatrial-"

typedef struct SlurmPoller SlurmPoller;
typedef struct Pyxis Pyxis;

/* The nodes' states when sinfo was last asked for an update. */
typedef struct {
    GHashTable *unusable; /* of SinfoRow, by name */
    double asked;
    Pool *pool;
} NodeStates;

typedef struct {
    char **env;          /* for Slurm's commands, and so for the jobs */
    GPtrArray *nodes;    /* of SinfoRow: those of the partitions in use, each once */
    GPtrArray *listed;   /* of SinfoRow, in every partition */
    GHashTable *by_name; /* of those in NODES */
    MemoryRules memory;
    GPtrArray *oversubscribed; /* of names: the partitions where --exclusive does not hold */
    const char *config;        /* see slurm_config */
    NodeStates states;         /* for nodes_find_unusable */
    GHashTable *within_limits; /* for accounting_admits */
    Pyxis *pyxis;              /* once it has been asked about */
    double start_timeout;      /* the suite's, plus pull_timeout if nodes fetch images as a job starts */
    Session container;         /* apptainer's, once a member has needed it */
    SlurmPoller *poller;       /* once a member has been started or adopted */
    Pool *pool;
} Slurm;

/* SECRET is the run's, for SECRET_VARIABLE. */
Slurm *slurm_new(const Suite *suite, const char *secret);
void slurm_free(Slurm *slurm);

/* Runs one of Slurm's commands, and returns its output. It fails with the command's own complaint. */
char *slurm_call(const Session *session, const char *const *argv, CaptureMode mode, Error **err);

/* As slurm_call, but for sbatch. If the job was refused only because Slurm has too many, LIMIT gets the
 * limit's name, which is interned. */
char *slurm_submit(const Session *session, const char *const *argv, const char **limit, Error **err);

/* What `scontrol show config` says, or "" if it does not answer. An answer is kept. */
const char *slurm_config(const Session *session);

/* This user's jobs, as SlurmJob, with those that ended in the last few minutes. */
GPtrArray *slurm_queue(const Session *session, CaptureMode mode, Pool *pool, Error **err);

/* One call for all of IDS, which is emptied. */
bool slurm_cancel(const Session *session, GPtrArray *ids, Error **err);

/* For a job whose ID is not known, and which may not exist. */
void slurm_cancel_named(const Session *session, const char *name);

/* The partitions that were asked for, with commas between, or NULL. */
const char *slurm_partition(const Session *session);
