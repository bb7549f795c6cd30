/* Takes the prefixes of launchers, log collectors and e-mail off the lines of a paste.
 *
 * Many of a kernel's own lines look as if they had one: "mlx5_0: ...", or "00: 86 80" in a dump. So a prefix
 * is believed only where the output of a known tool starts behind it, or behind that of a line next to it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Is told that LINE, counting from 0, came from NAME: a HOST or a list of them, or else a rank or a pod. */
typedef void SourceSeen(void *data, size_t line, const char *name, bool host);

/* Changes TEXT in place, and keeps its lines. Returns whether it had any prefix. */
bool peel_prefixes(char *text, SourceSeen *seen, void *data);
