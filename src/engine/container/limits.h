/* A container's limits on CPUs and memory. An engine may drop them without failing, so they are always read
 * back from inside. */
#pragma once

#include "engine/container/client.h"

/* Appends the options that set RESOURCES' limits, which are the same for every engine. */
void limits_add_options(GPtrArray *words, const Resources *resources);

/* Whether MEMBER's limits are yet to be proven, because no shim will be in its container. */
bool limits_need_probe(const Session *session, const Member *member);

/* Runs the shim alone in a container like MEMBER's, and fails unless the limits hold there. ARGUMENTS are the
 * client's up to the options that this adds, and PROGRAM is those that follow, up to the shim's own. Alike
 * members share one probe. If a limit does not hold, UNMET gets its name in shim/protocol.h. */
bool limits_probe(const Session *session, const Member *member, const char *const *arguments,
                  const char *const *program, const char **unmet, Error **err);
