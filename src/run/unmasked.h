/* Secrets in an attempt's files. A workload writes straight into its directory, which can be masked only once
 * its figures are in the journal. Until then a marker beside the directory keeps it out of zips.
 *
 * The marker has a salted hash of each secret. Whoever takes over from a runner that was killed can find the
 * secrets in the files by those, though the environment now lacks them or has other values. */
#pragma once

#include "run/secrets.h"

/* Marks DIR, if there are any secrets. */
bool unmasked_mark(const char *dir, const Secrets *secrets, Error **err);

bool unmasked_is_marked(const char *dir);
bool unmasked_is_marker(const char *path);

/* Adds to SECRETS those of DIR's marker that its files hold. */
void unmasked_recall(const char *dir, Secrets *secrets);

/* Masks every file under DIR, and then removes the marker. It stays if a file could not be masked. */
bool unmasked_clear(const char *dir, Secrets *secrets, Error **err);
