/* Slurm's way to write many names of nodes, such as "gpu[01-08,12],rack[1-2]n[1-4],login". */
#pragma once

#include "base/error.h"
#include "base/pool.h"

enum { HOSTLIST_MOST_NAMES = 100000, HOSTLIST_LONGEST_NAME = 255 };

/* The names in TEXT, in its order and each once. POOL owns them. Commas or white space separate the items.
 * NULL if TEXT is malformed, names nothing, or passes a limit above. Whether a name suits a host is for the
 * caller to say. */
GPtrArray *hostlist_expand(const char *text, Pool *pool, Error **err);
