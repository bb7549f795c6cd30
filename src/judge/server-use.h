/* What a server and its client each used, at one point of a sweep of the server. */
#pragma once

#include "model/answers.h"

/* A run that used more than this many times its CPU quota was too short for the quota to act. */
#define MOST_OVER_QUOTA 1.5

/* Sets the point's THROTTLED, SERVER and CLIENT_LIMIT. Its resources must be set. */
void server_use_measure(SweepPoint *point, const Workload *server);

/* The attempt of SERVER in STEP, or NULL. */
const Attempt *server_attempt(const Step *step, const Workload *server);

/* Whether the server used most of its CPU quota, and was throttled by it. */
bool server_was_throttled(const SweepPoint *point);

/* Whether the runs were so short that the server used well over the CPU quota that is swept, or may have. */
bool server_outran_quota(const Sweep *sweep, const SweepPoint *point);
