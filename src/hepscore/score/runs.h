/* The runs of one workload, as they lie in a results directory. */
#pragma once

#include "hepscore/config/config.h"
#include "model/record.h"

typedef struct {
    long number;            /* it lives in FOLDER/runNUMBER */
    const Attempt *attempt; /* NULL if no journal tells how it went */
    json_t *summary;        /* in the nested layout; NULL unless the run counts */
    const Error *error;     /* why it does not */
    double score;
} HepRun;

/* Of HepRun, in order, all owned by POOL. They come from RECORD, which may be NULL, if it knows the
 * workload, so that a summary left by a failed attempt does not count. */
GPtrArray *hep_runs_read(const HepConfig *config, const HepWorkload *workload, const char *dir,
                         const Record *record, Pool *pool);

/* The raw value of a sub-score that RUN, which counts, has a reference for. */
json_t *hep_run_value(const HepRun *run, const char *name);
