/* Holds jobs back while Slurm already has as many as a limit allows, and decides when to try again. Slurm is
 * not asked about each waiting job: one refusal holds back all the jobs of its workload until the next try is
 * due. */
#pragma once

#include "engine/slurm/batch.h"

typedef struct Backlog Backlog;

Backlog *backlog_new(void);
void backlog_free(Backlog *backlog);

/* Submits BATCH, or leaves its LIMIT set, in which case this is to be called again on each poll. */
bool backlog_submit(Backlog *backlog, BatchJob *batch, Error **err);

/* One of the run's jobs has ended, so there may be room for another. */
void backlog_retry_soon(Backlog *backlog);
