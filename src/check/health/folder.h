/* One directory of a snapshot, such as a device's. A node has hundreds, and looking each file up by its whole
 * path would take most of the time of judging a fleet. All that these return is in the snapshot's pool. */
#pragma once

#include "node/snapshot.h"

typedef struct {
    const char *name;
    const SnapshotItem *items;
    guint count;
    size_t skipped; /* the length of its path and a slash */
} Folder;

/* The Folders directly below a directory, in order. A NULL snapshot has none. */
GPtrArray *folders_in(const Snapshot *snapshot, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* These are like snapshot_item and its kin, and accept a NULL folder. */
SnapshotItem folder_item(const Folder *folder, const char *file);
const char *folder_text(const Folder *folder, const char *file);
double folder_number(const Folder *folder, const char *file);

/* The last part of the target of LINK, whose name ends with @; or NULL. */
const char *folder_link(const Folder *folder, const char *link);
