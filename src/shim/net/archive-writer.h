/* Writes the archive (wire.h) in which a pod hands over an attempt's report, output and results. */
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
} ArchiveSources;

/* Prints a frame, each line after MARK. MAY_WAIT: whether the shim can wait for what does not fit.
 * Returns whether there is such a thing, and it is therefore to wait. */
bool archive_write_frame(const ArchiveSources *sources, const char *mark, bool may_wait);

/* Writes the whole archive to FD. */
bool archive_write_all(const ArchiveSources *sources, int fd);
