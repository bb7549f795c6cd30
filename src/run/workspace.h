/* An attempt's directory: making it, and reading what the workload left there. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

bool workspace_create(const Job *job, const Secrets *secrets, Error **err);

/* Whether a supporting member has printed its `ready` pattern. True if it has no such pattern. */
bool workspace_is_ready(const Job *job);

bool workspace_disk_is_full(const Session *session);

/* Reads an ended job's samples, or the tail of its output if it failed, into its attempt. Sets TROUBLE if the
 * disk is full, since the attempt may then have failed through no fault of its own. OVERRULED says that a
 * safety rule will reject the attempt, so its tail is kept too. */
void workspace_read(const Job *job, bool overruled, CaseFacts *facts, Error **trouble);

/* Mask the attempt and FACTS before they go into the journal, and the files only after that. If the runner
 * dies in between, the next one can still read the same samples from the files. */
void workspace_mask_attempt(const Job *job, Secrets *secrets, CaseFacts *facts);
void workspace_mask_files(const Job *job, Secrets *secrets);

/* Masks the files of those attempts that an earlier runner had journalled and not yet masked. */
void workspace_mask_ended(Run *run);

/* Syncs the logs of JOBS to disk. That also keeps their write-back from disturbing the next attempt. */
void workspace_sync_logs(const GPtrArray *jobs);
