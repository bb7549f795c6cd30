/* A run's directory as one zip file, with a SHA256SUMS that sha256sum can check. */
#pragma once

#include "base/embedded.h"
#include "base/error.h"

#include <glib.h>

/* See run/digest-file.h. The file on disk may be stale, so a zip gets it only from FRESH. */
#define DIGEST_FILE "digest.json"

/* Writes the regular files of DIR to FD as a zip, inside a folder with DIR's name. The files in FRESH, which
 * ends with { 0 }, replace those of the same name. Directories that may still contain secrets are left out,
 * and their names are added to LEFT_OUT. */
bool bundle_write(const char *dir, const Embedded *fresh, int fd, GPtrArray *left_out, Error **err);

/* Verifies the checksum of every file in the zip at PATH, and unpacks into DIR the files that run_open
 * reads. */
bool bundle_unpack(const char *path, const char *dir, Error **err);

/* After bundle_unpack, also unpacks the files whose names are in the set NAMES. */
bool bundle_unpack_more(const char *path, const char *dir, GHashTable *names, Error **err);

/* Returns the text of the file NAME in the zip at PATH, without reading the other files. Returns NULL if it
 * is missing, damaged or longer than LIMIT. The caller frees it. */
char *bundle_read_file(const char *path, const char *name, size_t limit);
