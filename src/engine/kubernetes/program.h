/* What runs in a member's container. */
#pragma once

#include "engine/engine.h"

typedef struct {
    const char *image;
    const char *const *argv;
    const char *dir;
} Program;

/* With no command, the entry point comes from the registry: the shim takes its place, so the runtime cannot
 * supply it. KNOWN is an object that remembers the answers. POOL owns the result. */
bool program_find(const Session *session, const Member *member, json_t *known, Pool *pool, Program *program,
                  Error **err);

/* Returns the image for builtins: the one that the suite names, or else this build's own. KNOWN is the cache
 * that program_find uses. */
const char *program_builtin_image(const Session *session, json_t *known, Error **err);
