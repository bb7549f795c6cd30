/* One directory of a snapshot, such as a device's. It exists for speed: a node has hundreds of devices, and
 * looking up each file by its whole path would take most of the time of judging a fleet. Everything that
 * these functions return is in the snapshot's pool. */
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

/* These work like snapshot_item, snapshot_text and snapshot_number, and accept a NULL folder. */
SnapshotItem folder_item(const Folder *folder, const char *file);
const char *folder_text(const Folder *folder, const char *file);
double folder_number(const Folder *folder, const char *file);

/* Returns the base name of a symbolic link's target, or NULL. In a snapshot, the name of a LINK ends with
 * @. */
const char *folder_link(const Folder *folder, const char *link);
