/* The runs of one workload, as they lie in a results directory. */
#pragma once

#include "hepscore/config/config.h"
#include "model/record.h"

typedef struct {
    long number;            /* it lives in FOLDER/runNUMBER */
    const Attempt *attempt; /* NULL if no journal tells how it went */
    json_t *summary;        /* in the nested layout; NULL unless the run counts */
    const Error *error;     /* why it does not count, or NULL */
    double score;
} HepRun;

/* Returns an array of HepRun in order, owned by POOL. If RECORD is not NULL and has the workload, the runs
 * come from it, so that a summary left by a failed attempt does not count. */
GPtrArray *hep_runs_read(const HepConfig *config, const HepWorkload *workload, const char *dir,
                         const Record *record, Pool *pool);

/* Returns the raw value of the sub-score NAME. RUN must count, and its workload must have a reference for
 * NAME. */
json_t *hep_run_value(const HepRun *run, const char *name);
