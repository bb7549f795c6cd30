/* A run's directory as one zip file, with a SHA256SUMS that sha256sum can check. */
#pragma once

#include "base/embedded.h"
#include "base/error.h"

#include <glib.h>

/* See run/digest-file.h. One on disk may be stale, so a zip has it only from FRESH. */
#define DIGEST_FILE "digest.json"

/* Writes the regular files of DIR to FD, in a folder named as DIR is. Those in FRESH, which ends with { 0 },
 * take the place of any of the same name. LEFT_OUT gets the names of the directories that may still hold
 * secrets. */
bool bundle_write(const char *dir, const Embedded *fresh, int fd, GPtrArray *left_out, Error **err);

/* Checks every file in the zip at PATH, and leaves in DIR those that run_open reads. */
bool bundle_unpack(const char *path, const char *dir, Error **err);

/* After that, adds to DIR those files of the zip that are in the set NAMES. */
bool bundle_unpack_more(const char *path, const char *dir, GHashTable *names, Error **err);

/* The text of the file NAME of the zip at PATH, without reading any other. NULL if it has none, or if that is
 * damaged or longer than LIMIT. The caller frees it. */
char *bundle_read_file(const char *path, const char *name, size_t limit);
