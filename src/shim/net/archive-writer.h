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
    const char *results; /* the results directory */
    const char *first;   /* a pattern for the files in it that matter most, or NULL */
    /* The directory outlives the pod, so files that do not fit in a frame can stay there. */
    bool kept;
} ArchiveSources;

/* Prints a frame to the log, with MARK before each line. MAY_WAIT says whether the shim can stay to serve
 * what does not fit. Returns whether it should stay. */
bool archive_write_frame(const ArchiveSources *sources, const char *mark, bool may_wait);

/* Writes the whole archive to FD. */
bool archive_write_all(const ArchiveSources *sources, int fd);
