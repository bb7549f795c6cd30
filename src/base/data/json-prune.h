/* Cuts what will never be read out of a JSON text, which takes a small part of the time and none of the
 * memory that parsing it would. */
#pragma once

#include <stddef.h>

/* Removes, in place, each member of an object whose key is one of KEYS, at any depth. KEYS ends with NULL,
 * and is compared with keys as they are written. Returns the new size. It checks nothing, but valid JSON
 * stays valid. */
size_t json_prune(char *text, size_t size, const char *const *keys);
