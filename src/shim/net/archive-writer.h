/* Writes a archive (wire.h). */
#pragma once

#include "shim/wire.h"

#include <stdbool.h>

typedef struct {
    const char *report;
    int output; /* a file that holds it, or -1 if it could not all be kept */
    const char *tail;
    size_t tail_size;
    Digest digest;
    const char *results; /* the directory */
    const char *first;   /* a pattern for the files in it that matter most, or NULL */
    bool kept; /* the directory outlasts the pod, so files that do not fit a frame just stay there */
} Cargo;

/* Prints a frame, each line after MARK. MAY_WAIT: whether the shim can wait for what does not fit.
 * Returns whether there is such a thing, and it is therefore to wait. */
bool pack_frame(const Cargo *cargo, const char *mark, bool may_wait);

bool pack_all(const Cargo *cargo, int fd);

bool write_fully(int fd, const void *bytes, size_t size);
