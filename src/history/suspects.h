/* The nodes, links and racks that are suspects in several runs. */
#pragma once

#include "model/history.h"

/* What one run of a fleet found. */
typedef struct {
    const PastRun *run;
    GHashTable *tested;     /* a set of names */
    const json_t *suspects; /* as its digest has them */
} RunSuspects;

/* Of RepeatSuspect. RUNS is of Accusations, in order of time. */
GPtrArray *repeat_suspects(const GPtrArray *runs, Pool *pool);
