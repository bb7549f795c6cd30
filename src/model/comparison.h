/* Runs, held against a base. judge/compare.c makes one, and report/ shows it. */
#pragma once

#include "model/result.h"

typedef enum { CHANGE_NONE, CHANGE_BETTER, CHANGE_WORSE, CHANGE_UNKNOWN } ChangeKind;

typedef struct {
    const Case *bench_case;         /* the base's, if it has one */
    const char *metric;             /* NULL if the case has no figures at all */
    const MetricResult *base, *new; /* either may be NULL */
    Interval ratio;                 /* new over base; NaN if the base's is 0 */
    ChangeKind kind;
    const char *why; /* it is unknown */
    bool regression; /* worse, and by more than the threshold */
} Change;

typedef struct {
    const char *what, *base, *new;
} Difference;

typedef struct {
    const char *name; /* as the user typed it */
    const Result *result;
    Interval score; /* over the base's; NaN unless both have one */
    GPtrArray *changes, *differences;
} ComparedRun;

typedef struct {
    ComparedRun base;
    GPtrArray *others;
    double threshold; /* NaN for no gate */
    guint tests;      /* the metrics that the intervals allow for */
    guint regressions;
    guint gaps; /* metrics of the base that could not be compared, and runs that are unfinished */
    Pool *pool;
} Comparison;

static inline Verdict comparison_verdict(const Comparison *comparison)
{
    return comparison->regressions                  ? VERDICT_FAIL
           : comparison->gaps || !comparison->tests ? VERDICT_NOT_JUDGED
                                                    : VERDICT_PASS;
}
