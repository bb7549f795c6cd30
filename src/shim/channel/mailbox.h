/* Carries the link over two plain files, for a runner on another machine that shares the directory (see
 * protocol.h). NFS may serve stale data from its cache for a minute, except when a file is opened. So the
 * runner creates both files beforehand, only one side appends to each, and the reader reopens its file for
 * every poll. */
#pragma once

#include <stdbool.h>

/* Returns whether CONTROL, which was opened in DIR, is a plain file. If so, the link must use these
 * functions. */
bool mailbox_open(const char *dir, int control);

/* Flushes WORD, which was just written to EVENTS, so that the runner can see it. */
void mailbox_post(int events, const char *word);

/* Whether CONTROL has a whole line to read, or has been closed. If not, *SECONDS is shortened to the time
 * until the next poll is due. */
bool mailbox_has_mail(int control, double *seconds);
