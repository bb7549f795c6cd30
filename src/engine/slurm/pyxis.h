/* Runs containers through pyxis, the plug-in that gives srun --container-image. Pyxis puts a whole job step
 * in one container, so each member's task starts a nested step on its own node, and that step runs the
 * shim. */
#pragma once

#include "engine/slurm/slurm.h"

/* The image, enroot's hooks and the nested step all overwrite environment variables. So the workload's
 * variables are passed with this prefix, and get their own names back inside the container. */
#define PYXIS_PREFIX "SEATRIAL_INSIDE_"

/* Whether MEMBER runs in a container, and through pyxis. */
bool pyxis_serves(const Session *session, const Member *member);

bool pyxis_prepare(Session *session, const Member *member, CaseFacts *facts, Error **err);

/* For `check`: says whether srun has pyxis, if it has or the suite needs it. */
void pyxis_survey(const Session *session, Survey *survey);

/* Appends the words that run what follows them in MEMBER's container. MEBIBYTES is 0 for no limit. */
bool pyxis_add_srun(GPtrArray *words, Session *session, const Member *member, double mebibytes, Error **err);

/* Appends MEMBER's command, or one that runs its image's entry point. */
void pyxis_add_workload(GPtrArray *words, const Member *member);

/* Returns NAME=VALUE for the variables by which enroot's hooks decide whether the container gets GPUs. */
const char *const *pyxis_hook_variables(const Member *member);

/* Returns the shell function that the job's script needs for pyxis_add_srun. It is empty until a member has
 * used pyxis. */
const char *pyxis_script_part(const Session *session);
