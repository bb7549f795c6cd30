/* An attempt's directory: making it, and reading what the workload left there. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

bool workspace_create(const Job *job, const Secrets *secrets, Error **err);

/* Whether a supporting member's output has its `ready` pattern yet, if it has one. */
bool workspace_announced(const Job *job);

bool workspace_disk_is_full(const Session *session);

/* Completes an ended job's attempt with its samples or the end of its output, and puts both on disk.
 * Sets TROUBLE if the disk is full, since the attempt may then have failed through no fault of its own.
 * OVERRULED says that a safety rule will keep it from counting, so its tail is kept too. */
void workspace_read(const Job *job, bool overruled, CaseFacts *facts, Error **trouble);

/* The attempt and FACTS are masked before they go into the journal, and the files only after that. A runner
 * that dies in between thus leaves the next one the same figures to read. */
void workspace_mask_attempt(const Job *job, Secrets *secrets, CaseFacts *facts);
void workspace_mask_files(const Job *job, Secrets *secrets);

/* Masks the files of those attempts that an earlier runner had journalled and not yet masked. */
void workspace_mask_ended(Run *run);

/* Puts the logs of JOBS on disk. That also keeps their write-back out of the next attempt's time. */
void workspace_sync_logs(const GPtrArray *jobs);
