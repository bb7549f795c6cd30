/* Caches a large run's digest (see history/digest.h) in DIGEST_FILE, because judging a fleet's journal and
 * snapshots takes about a second. The file is stamped with the journal's checksum, and is ignored once the
 * journal has changed. */
#pragma once

#include "model/result.h"

/* Returns the text of that file for RESULT, whose run is in DIR. Returns NULL if the run is unfinished, or
 * too small to need one. The caller frees it. */
char *run_digest_text(const Result *result, const char *dir);

/* Returns the cached digest of the run in PATH, a directory or a zip, as one line. Returns NULL if it is
 * missing or stale. The caller frees it. */
char *run_read_digest(const char *path);
