/* journal.jsonl: a run's events, one JSON object to a line, only ever appended to. */
#pragma once

#include "base/data/json.h"

typedef struct Journal Journal;

typedef enum { JOURNAL_READ, JOURNAL_CREATE, JOURNAL_APPEND } JournalMode;

/* Every mode but JOURNAL_READ takes a lock, which the kernel releases however the process ends. */
Journal *journal_open(const char *dir, JournalMode mode, Error **err);
void journal_close(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_close)

/* Returns the next event, or NULL at the end or with ERR set. An incomplete last line counts as the end, and
 * the next append overwrites it. */
json_t *journal_next(Journal *journal, Error **err);

/* Prefixes ERR with the position of the last line that journal_next read. Returns false. */
bool journal_blame(const Journal *journal, Error **err);

/* EVENTS is an array, which is written whole or not at all. With SYNC it returns once these and all earlier
 * events are on disk. */
bool journal_append(Journal *journal, const json_t *events, bool sync, Error **err);

/* Reserves disk space for later events, so that they can be written even if a workload fills the disk. */
bool journal_reserve(Journal *journal, size_t bytes, Error **err);

/* The caller frees it. */
char *journal_path(const char *dir);

/* Whether the journal in DIR is this very file. */
bool journal_is_in(const Journal *journal, const char *dir);

/* Whether a live runner holds the journal in DIR. */
bool journal_in_use(const char *dir);
