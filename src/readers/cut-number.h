/* Detects that a pattern has captured only part of a number, such as 234 of 1,234 or 1.2 of 1.2e-03. */
#pragma once

#include <stddef.h>

/* PATTERN's group matched the bytes of LINE from START to END. Returns the whole number, for the caller to
 * free, or NULL if the group has all of it. If PATTERN itself has the separator next to its group, the cut is
 * deliberate and does not count. */
char *cut_number(const char *pattern, const char *line, size_t length, size_t start, size_t end);
