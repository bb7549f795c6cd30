/* The logs, results and snapshots of a run that becomes part of another. */
#pragma once

#include "base/error.h"

/* Maps PATH, in the imported run with that NUMBER, to its path in the new run: attempts/w/1 becomes
 * attempts/3-w/1. The caller frees it. */
char *import_path(const char *path, guint number);

/* Copies the folders of the run in FROM to those paths in TO. It follows no link, and leaves out a folder
 * that may still hold secrets. */
bool import_files(const char *from, const char *to, guint number, Error **err);
