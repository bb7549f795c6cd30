/* The link as two plain files, for a runner on another machine that shares the directory (see protocol.h).
 * NFS may answer from its cache for a minute, except when a file is opened. So the runner makes both files
 * beforehand, only one side appends to each, and they are opened anew for every look. */
#pragma once

#include <stdbool.h>

/* Whether CONTROL, open in DIR, is a plain file. */
bool mailbox_open(const char *dir, int control);

/* Makes what was just said visible to the runner. */
void mailbox_post(int events, const char *word);

/* Whether there is something to read from CONTROL: a whole line, or the end. If there is not, it shortens
 * *SECONDS to when the next look is due. */
bool mailbox_has_mail(int control, double *seconds);
