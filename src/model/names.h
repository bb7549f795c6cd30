/* Fitting names into a message or a table. */
#pragma once

#include "base/pool.h"

/* "a, b and c", in POOL. If there are more than MOST names, the last item is "9 more". */
const char *names_list(const GPtrArray *names, guint most, Pool *pool);

/* How many bytes NAME and OTHER share at their start; 0 if they are equal. */
size_t names_shared_start(const char *name, const char *other);

/* NAME as one printable line of at most WIDTH characters. A longer name loses its middle, since names that
 * look alike, such as those of images, usually differ near their end. The byte at DIFFERS_AT, where NAME
 * first differs from a similar name, is kept in view. The caller frees the result. */
char *name_shorten(const char *name, size_t width, size_t differs_at);
