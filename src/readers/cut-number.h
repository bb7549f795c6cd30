/* Whether a pattern has taken only part of a number, such as 234 of 1,234 or 1.2 of 1.2e-03. */
#pragma once

#include <stddef.h>

/* PATTERN's group is the bytes of LINE from START to END. Returns the whole number, for the caller to free,
 * or NULL if the group has all of it. A separator that PATTERN spells out next to its group is no cut. */
char *cut_number(const char *pattern, const char *line, size_t length, size_t start, size_t end);
