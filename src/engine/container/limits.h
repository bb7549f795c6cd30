/* A container's limits on CPUs and memory. An engine may drop them without failing, so they are always read
 * back from inside. */
#pragma once

#include "engine/container/client.h"

/* Appends the options that set RESOURCES' limits, which are the same for every engine. */
void limits_add_options(GPtrArray *words, const Resources *resources);

/* Whether MEMBER's limits need limits_probe, because no shim will be in its container to check them. */
bool limits_need_probe(const Session *session, const Member *member);

/* Runs the shim alone in a container like MEMBER's, and fails unless the limits are in force there. The
 * client's command line is ARGUMENTS, the options for the limits, PROGRAM, and the shim's own arguments.
 * Members with the same command line share one probe. If a limit is not in force, UNMET gets its name from
 * shim/protocol.h. */
bool limits_probe(const Session *session, const Member *member, const char *const *arguments,
                  const char *const *program, const char **unmet, Error **err);
