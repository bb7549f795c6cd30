/* The partition's nodes: what they have, and what Slurm says of their health. */
#pragma once

#include "engine/slurm/slurm.h"

/* The numeric address of the node NAME. The caller frees it. */
char *nodes_address(const Session *session, const char *name, Error **err);

/* For the Engine's `nodes`. It replaces each host list among the request's choices with names. */
Survey *nodes_survey_partition(const Session *session, const SurveyRequest *request);

/* The partitions that were asked for, or else the site's default. NULL if that cannot be learnt. */
const char *nodes_partition(const Session *session);

/* The node NAME as the survey found it, or NULL. NAME may be NULL. */
const SinfoRow *nodes_row(const Session *session, const char *name);

/* Asks sinfo again, unless it has just been asked, for a node of MEMBERS that has been taken out of service.
 * NULL if there is none. The row lasts until the next call. */
const SinfoRow *nodes_find_unusable(const Session *session, const GPtrArray *members);

/* The names of the partitions in which a job must not run, since it would not have its nodes to itself. */
const GPtrArray *nodes_unfit_partitions(const Session *session);
