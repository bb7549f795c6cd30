/* Remembers that this process has run out of file descriptors. Many callers treat a file that cannot be
 * opened as missing, so a shortage may be the real cause of any later failure. */
#pragma once

#include <stdbool.h>

/* Returns whether CAUSE, a value of errno, means such a shortage, and if so remembers it. error_errno calls
 * this even when ERR is NULL. */
bool shortage_note(int cause);

/* Returns what the user can do about the shortage, or NULL if there has been none. */
const char *shortage_remedy(void);
