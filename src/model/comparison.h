/* Runs that are compared with a base. judge/compare.c makes a Comparison, and report/ shows it. */
#pragma once

#include "model/result.h"

typedef enum { CHANGE_NONE, CHANGE_BETTER, CHANGE_WORSE, CHANGE_UNKNOWN } ChangeKind;

static inline const char *change_kind_name(ChangeKind kind)
{
    return (const char *const[]){ "no evidence", "better", "worse", "unknown" }[kind];
}

/* Why a metric that is no regression cannot pass the gate either. */
typedef enum {
    DOUBT_NONE,
    DOUBT_MEDIAN, /* it is worse by more than the threshold, but that may be noise */
    DOUBT_MEAN,   /* the median is within the threshold, but some runs are so bad that the mean is not */
    DOUBT_TOO_FEW_RUNS, /* the interval is so wide that hardly any regression would have shown */
} Doubt;

/* How a figure has varied from one earlier run to another. */
typedef struct {
    GArray *residuals;  /* of double, in ascending order: how far each run was from its level */
    guint levels;       /* how many levels those were measured from */
    double correlation; /* the correlation of each run with the next */
    double samples;     /* the mean number of samples in a run */
    bool logs;          /* the residuals are differences of logarithms */
} Spread;

enum { FEWEST_FOR_SPREAD = 5 };

typedef struct {
    Spread (*of)(const void *data, const Record *record, const Case *bench_case, const MetricResult *metric);
    const void *data;
    guint runs; /* how many runs the history has */
} SpreadSource;

typedef struct {
    const Case *bench_case;         /* the base's, if it has one */
    const char *metric;             /* NULL if the case has no figures at all */
    const MetricResult *base, *new; /* either may be NULL */
    Interval ratio;                 /* new over base; NaN if the base's is 0 */
    ChangeKind kind;
    const char *why;  /* why KIND is unknown; NULL if the metric was compared */
    const char *hint; /* what to do about WHY, or NULL */
    bool added;       /* only the new run has this case */
    /* The remaining members are for the gate. LOSS and DETECTABLE are shares of the base's median. */
    bool regression; /* worse, and by more than the threshold */
    Doubt doubt;
    double loss;       /* how much worse the median is; negative if it is better */
    double detectable; /* the smallest regression that would have shown; NaN if unknown, or the base is 0 */
    Spread spread;     /* its residuals are NULL unless the comparison has a history */
} Change;

/* "rate of gzip", or just the case's label if it has no figures; in POOL. */
static inline const char *change_name(const Change *change, Pool *pool)
{
    return change->metric ? pool_printf(pool, "%s of %s", change->metric, change->bench_case->label)
                          : change->bench_case->label;
}

typedef struct {
    const char *what, *base, *new;
} Difference;

typedef struct {
    const char *name; /* as the user typed it */
    const Result *result;
    Interval score;        /* over the base's; NaN unless both have one */
    const char *score_why; /* why the scores were not compared, if both runs have one; otherwise NULL */
    GPtrArray *changes, *differences;
    GPtrArray *settings;     /* of Difference, between the two suites */
    const char *disturbance; /* "while gzip ran, other processes kept 3 CPUs busy", or NULL */
} ComparedRun;

typedef struct {
    ComparedRun base;
    GPtrArray *others;
    double threshold; /* NaN for no gate */
    guint tests;      /* how many metrics were compared, which the intervals allow for */
    guint regressions;
    guint history;     /* how many earlier runs the spread is taken from, or 0 */
    GPtrArray *claims; /* of Claim, which give the gate's verdict; empty without a gate */
} Comparison;

/* The header that decides how runs can be added to COMPARISON: that of a run which `resume` would refuse, if
 * there is one. */
static inline const RunHeader *comparison_header(const Comparison *comparison)
{
    EACH(const ComparedRun, run, comparison->others)
        if (run->result->record->header.imported || run->result->record->header.hep_score)
            return &run->result->record->header;
    return &comparison->base.result->record->header;
}
