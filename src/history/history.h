/* From the digests of many runs to their history. docs/history.md has the rules. */
#pragma once

#include "base/error.h"
#include "model/history.h"

typedef struct Collection Collection;

/* The collection and the history that it makes both live in POOL. */
Collection *collection_new(Pool *pool);

/* The runs may come in any order. PATH is not copied. Fails, and adds nothing, if DIGEST is malformed. */
bool collection_add(Collection *collection, const char *path, const json_t *digest);
void collection_leave_out(Collection *collection, const char *path, const char *why);

/* Makes later calls of collection_add ignore the run that has this header. */
void collection_exclude(Collection *collection, const RunHeader *header);

/* Puts the runs in order, and their values in series. No change has been looked for yet. */
History *collection_finish(Collection *collection);

void history_find_changes(History *history);

/* How much a case's METRIC varies from run to run in HISTORY. This is a SpreadSource's function. */
Spread history_spread(const void *history, const Record *record, const Case *bench_case,
                      const MetricResult *metric);
