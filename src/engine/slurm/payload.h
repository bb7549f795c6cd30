/* Builds what runs on the node for one member: the shim and the workload, either natively, in apptainer or
 * through pyxis. For the first two the command line is that engine's own, except that the limits come from
 * Slurm. */
#pragma once

#include "engine/slurm/slurm.h"

typedef struct {
    const char *const *argv;
    const char *const *env;         /* NAME=VALUE */
    const char *prefix;             /* the prefix that a variable needs in order to reach the workload */
    const char *const *runtime_env; /* NAME=VALUE for what starts the container, or NULL */
} Payload;

bool payload_prepare(Session *session, const Member *member, CaseFacts *facts, Error **err);
void payload_retire(Session *session, const Member *member, CaseFacts *facts);
void payload_close(Session *session);

/* FIRST_CPU is where MEMBER's `cpus` begin, among those that the job has on the node. */
bool payload_make(Session *session, const Member *member, int first_cpu, Payload *out, Pool *pool,
                  Error **err);

/* Whether the shim runs outside apptainer rather than inside, and so measures apptainer too. */
bool payload_is_bare(const Session *session, const Member *member);

/* What to ask Slurm for, in whole MiB, so that the limit that it sets is the one that MEMBER wants. */
double payload_mebibytes(const Session *session, const Member *member);
