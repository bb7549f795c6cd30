/* Distinguishes a job that is waiting its turn under an accounting limit from one that can never fit the
 * limit. Slurm gives both the same reason, and leaves both pending. */
#pragma once

#include "engine/slurm/slurm.h"

/* Fails if the job of MEMBER's step, which is pending for REASON, exceeds the limit by itself. ID is NULL if
 * sbatch refused the job. If Slurm does not show the limit, the job is assumed to fit. */
bool accounting_admits(const Session *session, const Member *member, const char *id, const char *reason,
                       Error **err);
