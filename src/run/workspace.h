/* An attempt's directory: making it, and reading what the workload left there. */
#pragma once

#include "engine/engine.h"

bool workspace_create(const Job *job, Error **err);

/* Whether a supporting member's output has its `ready` pattern yet, if it has one. */
bool workspace_announced(const Job *job);

/* Completes an ended job's attempt with its samples or the end of its output, and puts both on disk.
 * Sets TROUBLE if the disk is full, since the attempt may then have failed through no fault of its own.
 * OVERRULED says that a safety rule will keep it from counting, so its tail is kept too. */
void workspace_read(const Job *job, bool overruled, CaseFacts *facts, Error **trouble);
