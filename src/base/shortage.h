/* Remembers that this process has run out of file descriptors. Many callers take a file that cannot be opened
 * for one that is missing, so whatever goes wrong afterwards may follow from it. */
#pragma once

#include <stdbool.h>

/* Returns whether CAUSE, a value of errno, tells of that. error_errno calls this, even without an ERR. */
bool shortage_note(int cause);

/* What the user can do about it; NULL if it has not happened. */
const char *shortage_remedy(void);
