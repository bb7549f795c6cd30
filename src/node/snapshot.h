/* The raw evidence of one node: files of /sys and /proc, the kernel log, and what tools printed. The shim
 * collects it (shim/snapshot/), and check/health/ judges it. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "shim/snapshot-format.h"

enum { SNAPSHOT_MOST_MIB = 64 };

typedef struct {
    const char *key;
    const char *text; /* without a last newline; empty if there is none */
    ItemState state;
} SnapshotItem;

typedef struct {
    const char *name; /* its node's: as the engine knew it, or else the host name. May be NULL */
    bool whole;       /* it has its last line */
    GArray *items;    /* of SnapshotItem, by key */
    Pool *pool;       /* owns the snapshot, and may hold anything with the same lifetime */
} Snapshot;

bool snapshot_starts(const char *line);
bool snapshot_ends(const char *line);

/* Reads the first snapshot in TEXT, which it takes and changes. Lines that are no part of it are skipped. */
Snapshot *snapshot_parse(char *text, Error **err);

/* To make one from other evidence: add the items, whose texts are copied, and then sort them. */
Snapshot *snapshot_new(void);
void snapshot_add(Snapshot *snapshot, const char *text, const char *key_format, ...) G_GNUC_PRINTF(3, 4);
void snapshot_sort(Snapshot *snapshot);

void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* These take the key as a format, and accept a NULL snapshot. An item that is not listed is absent. */
SnapshotItem snapshot_item(const Snapshot *snapshot, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* NULL unless it was read. The text of a link is its target. */
const char *snapshot_text(const Snapshot *snapshot, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The number, decimal or with 0x, that its text starts with; or NaN. */
double snapshot_number(const Snapshot *snapshot, const char *format, ...) G_GNUC_PRINTF(2, 3);
double snapshot_leading_number(const char *text); /* as snapshot_number, for TEXT, which may be NULL */

/* The names directly below a directory, in order, such as those of the RDMA devices. They are in the
 * snapshot's pool. */
GPtrArray *snapshot_list(const Snapshot *snapshot, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The SnapshotItems whose keys start with PREFIX, in the snapshot's pool. */
GPtrArray *snapshot_items(const Snapshot *snapshot, const char *prefix);

/* What follows "NAME:" on a line of the file KEY, such as /proc/meminfo, in the snapshot's pool; or NULL. */
const char *snapshot_field(const Snapshot *snapshot, const char *key, const char *name);
