/* hep-score's score of a results directory. */
#pragma once

#include "hepscore/score/runs.h"
#include "model/result.h"

typedef struct {
    const HepWorkload *workload;
    GPtrArray *runs;    /* of HepRun; empty if it was never reached */
    const Error *error; /* NULL if it has a score; only then are the members below valid */
    Interval score;
    double spread;  /* of its runs' scores: the range over the median */
    json_t *values; /* its entry in wl-scores */
} HepWorkloadScore;

typedef struct {
    const HepConfig *config;
    GPtrArray *parts;               /* of HepWorkloadScore, one for each workload */
    const HepWorkloadScore *failed; /* the first without a score, or NULL */
    const Error *error;             /* NULL if there is a score */
    Interval score;
    Pool *pool;
} HepScore;

/* RECORD is as for hep_runs_read. It and CONFIG must outlive the score. */
HepScore *hep_score(const HepConfig *config, const char *dir, const Record *record);

void hep_score_free(HepScore *score);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HepScore, hep_score_free)
