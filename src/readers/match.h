/* Finds patterns in a log of any size and encoding, in constant memory. */
#pragma once

#include "base/error.h"

GRegex *match_compile(const char *pattern, Error **err);

/* Looks for the last match in the last line of PATH that has one. A carriage return ends a line too,
 * and a terminal's escape sequences do not count. FOUND gets its first group (the match itself if there is no
 * group), or NULL if nothing matches; the caller frees it. */
bool match_last(const char *path, const GRegex *regex, char **found, Error **err);
