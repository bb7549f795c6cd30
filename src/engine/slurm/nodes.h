/* The partition's nodes: which of them a workload runs on, and what Slurm says of their health. */
#pragma once

#include "engine/slurm/slurm.h"
#include "model/checkup.h"

/* Asks Slurm once for each session, and fills in its nodes: those of the partitions in use, each once. */
bool nodes_load(const Session *session, Error **err);

/* NULL if there is none of that name, or they could not be loaded. */
const SlurmNode *nodes_find(const Session *session, const char *name);

/* The numeric address of the node NAME. The caller frees it. */
char *nodes_address(const Session *session, const char *name, Error **err);

/* For the Engine's operations of these names. */
bool nodes_targets(Session *session, const Workload *workload, Pool *pool, GPtrArray *targets, Error **err);
void nodes_survey(Session *session, Checkup *checkup);
