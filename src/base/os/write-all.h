/* Writing a whole buffer. This uses only libc, so that the shim can use it too. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

/* Carries on after a short or interrupted write. Sets errno on failure. */
static inline bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (const char *next = bytes; size;) {
        ssize_t n = write(fd, next, size);
        if (n < 0 && errno != EINTR)
            return false;
        next += n > 0 ? n : 0;
        size -= n > 0 ? (size_t)n : 0;
    }
    return true;
}
