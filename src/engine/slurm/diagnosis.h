/* Slurm's words for what went wrong, as a cause and a fix. */
#pragma once

#include "engine/slurm/listing.h"
#include "model/attempt.h"

/* Exit codes of the batch script, for troubles that it cannot or must not write to the job's log. */
enum { EXIT_UNSHARED = 97, EXIT_REQUEUED = 98 };

/* PROGRAM ended with STATUS, and printed WORDS. */
void diagnose_refusal(const char *program, int status, const char *words, Error **err);

/* Whether a job that is pending for REASON will stay so. PINNED means that it named its nodes. */
bool diagnose_hopeless(const char *reason, bool pinned);
const char *diagnose_wait_hint(const char *reason);

/* NODE could not find the job's files in DIR. */
void diagnose_unshared(const char *node, const char *dir, Error **err);

/* Why job ID ended before its work did. JOB is NULL if Slurm no longer lists it. */
void diagnose_end(const char *id, const SlurmJob *job, const char *dir, Error **err);
