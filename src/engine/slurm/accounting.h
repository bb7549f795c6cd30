/* Tells a job that waits its turn under an accounting limit from one that can never fit it. Slurm gives both
 * the same reason, and leaves both waiting. */
#pragma once

#include "engine/slurm/slurm.h"

/* Fails if the job of MEMBER's step, which is kept back for REASON, is by itself more than the limit allows.
 * ID is NULL if sbatch refused it. If Slurm does not show the limit, the job is taken to fit. */
bool accounting_admits(const Session *session, const Member *member, const char *id, const char *reason,
                       Error **err);
