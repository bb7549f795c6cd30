/* Translates Slurm's errors, reasons and states into a cause and a fix. */
#pragma once

#include "engine/slurm/listing.h"
#include "model/attempt.h"

/* Exit codes of the batch script, for troubles that it cannot or must not write to the job's log. */
enum { EXIT_UNSHARED = 97, EXIT_REQUEUED = 98 };

/* Sets ERR for PROGRAM, which ended with STATUS after printing WORDS. */
void diagnose_refusal(const char *program, int status, const char *words, Error **err);

/* The limit on the number of jobs that Slurm holds, if sbatch's WORDS name one. It is interned. */
const char *diagnose_submit_limit(const char *words);

#define CONTROLLER_FULL "MaxJobCount" /* one such limit */

/* Whether a job that is pending for REASON will stay so. */
bool diagnose_hopeless(const char *reason);

/* Whether REASON is about nodes that may be out of service. The reason's own list of nodes cannot be trusted:
 * before 24.11.2 it includes healthy nodes, and since then it leaves out drained ones. */
bool diagnose_about_nodes(const char *reason);

/* Whether REASON is a limit that other jobs count against, so that it may lift when one of them ends. */
bool diagnose_usage_limit(const char *reason);

const char *diagnose_wait_hint(const char *reason);

/* Sets ERR to say that PARTITION does not give a job whole nodes. */
void diagnose_oversubscribed(const char *partition, Error **err);

/* Sets ERR to say that NODE could not find the job's files in DIR. */
void diagnose_unshared(const char *node, const char *dir, Error **err);

/* Why job ID ended before its work did. JOB is NULL if Slurm no longer lists it. */
void diagnose_end(const char *id, const SlurmJob *job, const char *dir, Error **err);
