/* The partition's nodes: what they have, and what Slurm says of their health. */
#pragma once

#include "engine/slurm/slurm.h"

/* The numeric address of the node NAME. The caller frees it. */
char *nodes_address(const Session *session, const char *name, Error **err);

/* For the Engine's `nodes`. It replaces each host list among the request's choices with names. */
Survey *nodes_survey_partition(const Session *session, const SurveyRequest *request);

/* The partitions that were asked for, or else the site's default. NULL if that cannot be learnt. */
const char *nodes_partition(const Session *session);
