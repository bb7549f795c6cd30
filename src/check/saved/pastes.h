/* What people paste into a ticket, such as the output of dmesg, shows part of what a snapshot does. It is
 * turned into those items, so that the same rules judge it. */
#pragma once

#include "node/snapshot.h"

typedef struct {
    bool (*starts)(const char *line); /* whether LINE shows that such output is at hand */
    /* Adds the items that it finds in TEXT, which may hold other things too. */
    void (*convert)(const char *text, Snapshot *snapshot);
} PasteForm;

extern const PasteForm paste_log, paste_ibstat, paste_lspci;

bool paste_starts(const char *line);

/* The items of every form in TEXT. It may have none. */
Snapshot *paste_read(const char *text);

/* NAME, in the snapshot's pool. If SEEN shows that the text had it before, as one of several machines does,
 * it gets a number, so that the first cannot hide the others. */
const char *paste_unique_name(Snapshot *snapshot, GHashTable *seen, const char *name);
