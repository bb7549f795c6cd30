/* Masks the secrets in an attempt's files. A workload writes straight into its directory, which can be masked
 * only once its samples are in the journal. Until then, a marker file beside the directory keeps it out of
 * zips.
 *
 * The marker has a salted hash of each secret. If the runner is killed, the next process can find the secrets
 * in the files by those hashes, even if its environment lacks them or has other values. */
#pragma once

#include "run/secrets.h"

/* Marks DIR, if there are any secrets. */
bool unmasked_mark(const char *dir, const Secrets *secrets, Error **err);

bool unmasked_is_marked(const char *dir);
bool unmasked_is_marker(const char *path);

/* Searches DIR's files for the secrets whose hashes are in its marker, and adds them to SECRETS. */
void unmasked_recall(const char *dir, Secrets *secrets);

/* Masks every file under DIR, and then removes the marker. The marker stays if a file could not be masked. */
bool unmasked_clear(const char *dir, Secrets *secrets, Error **err);
