/* Cuts unwanted members out of a JSON text before it is parsed. Skipping them is much faster than parsing
 * them, and takes no memory. */
#pragma once

#include <stddef.h>

/* Removes, in place, each member of an object whose key is one of KEYS, at any depth. KEYS ends with NULL,
 * and is compared with keys as they are written. Returns the new size. It checks nothing, but valid JSON
 * stays valid. */
size_t json_prune(char *text, size_t size, const char *const *keys);
