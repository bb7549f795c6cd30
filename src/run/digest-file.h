/* A fleet's journal and snapshots take a second to judge, so a large run keeps its digest (history/digest.h)
 * in DIGEST_FILE. That is stamped with the journal that it was made from, and is passed over if the journal
 * has changed. */
#pragma once

#include "model/result.h"

/* The file's text for RESULT, which is of the run in DIR. The caller frees it. NULL if the run is unfinished,
 * or is small enough to judge afresh. */
char *run_digest_text(const Result *result, const char *dir);

/* That text, as one line, from the run in PATH, a directory or a zip. The caller frees it. NULL if there is
 * none that can be used. */
char *run_read_digest(const char *path);
