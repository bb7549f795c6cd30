/* Builds the shim's options and interprets its report, for every engine. */
#pragma once

#include "engine/engine.h"

/* Appends the shim's options for MEMBER: its deadlines, the limits to verify, whether to repeat. */
void shim_add_options(GPtrArray *words, const Session *session, const Member *member);
void shim_add_limits(GPtrArray *words, const Resources *resources); /* only the limits */

/* Records where JOB can be reached: HOST, a numeric address, and the PORT that its shim's "ready" gave. */
void shim_locate(Job *job, const char *host, long port);

/* Whether MEMBER's shim needs SECRET_VARIABLE. Its value must be the same on every node, and must stay
 * hidden. */
bool shim_needs_secret(const Member *member);

/* Returns 128 random bits in hexadecimal, for that secret or for a pod's token. The caller frees it. */
char *shim_make_secret(Error **err);

/* Fills in JOB's attempt from the shim's REPORT. */
void shim_conclude(Job *job, const json_t *report);
