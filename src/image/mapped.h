/* Large files, mapped rather than read. The caller unrefs the result. */
#pragma once

#include "base/error.h"

GBytes *mapped_file(const char *path, Error **err);
GBytes *mapped_fd(int fd, const char *name, Error **err); /* FD may be closed afterwards */

/* Releases the memory that reading SIZE bytes at DATA took. They must be part of a mapped file, and can still
 * be read afterwards. */
void mapped_release(const void *data, size_t size);
