/* What a run has done on each of its named nodes. */
#pragma once

#include "model/record.h"

typedef struct {
    const Node *node;
    const Workload *model; /* a workload that runs there, preferably on its GPUs */
    bool gpus;
    bool barred;          /* by a failed check */
    long last_step;       /* the latest step that ran there, or -1 */
    const Case *taken[2]; /* by Moment: the latest try at each snapshot, or NULL */
} NodeHistory;

/* Of NodeHistory, in POOL. */
GPtrArray *node_histories(const Record *record, Pool *pool);
