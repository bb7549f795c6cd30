/* Strips the prefixes that launchers, log collectors and e-mail put on the lines of a paste. Many lines only
 * look as if they had one, such as the kernel's "mlx5_0: ..." or "00: 86 80" in a dump. So a prefix counts
 * only if a known tool's output starts after it, on that line or an adjacent one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Called for each LINE, counted from 0, whose prefix names its source. NAME is a host or a list of hosts if
 * HOST is true, and otherwise a rank or a pod. */
typedef void SourceSeen(void *data, size_t line, const char *name, bool host);

/* Changes TEXT in place, without adding or removing lines. Returns whether it had any prefix. */
bool peel_prefixes(char *text, SourceSeen *seen, void *data);
