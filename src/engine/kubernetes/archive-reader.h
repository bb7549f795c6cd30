/* Unpacks the archive that a shim sends (shim/wire.h) as its bytes arrive. An entry takes effect only once
 * its checksum has matched, and nothing is written outside the given paths. */
#pragma once

#include "base/error.h"
#include "shim/wire.h"

typedef struct {
    const char *results; /* the directory for files */
    const char *output;  /* the file for the output */
    const char *scratch; /* a file on the same file system, for the entry under way */
} ArchivePlaces;

typedef struct {
    char *report, *tail; /* NULL unless they came */
    bool has_output;
    bool complete; /* the fields below are set only once it is */
    Digest digest;
    guint64 files_left, bytes_left;
    bool waiting;
} ArchiveContents;

typedef struct ArchiveReader ArchiveReader;

ArchiveReader *archive_reader_new(const ArchivePlaces *places); /* the strings must outlive it */
void archive_reader_free(ArchiveReader *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveReader, archive_reader_free)

/* After a failure the archive is not to be fed again. */
bool archive_reader_feed(ArchiveReader *archive, const char *bytes, size_t size, Error **err);
const ArchiveContents *archive_reader_contents(const ArchiveReader *archive);
