/* What every format for people says, before it is laid out. Nothing here is escaped; the page owns it all. */
#pragma once

#include "report/page.h"

const char *words_heading(Page *page, const Record *record); /* "quick, native on ..." */
const char *words_score(Page *page, const Result *result);
const char *words_granted(Page *page, const Result *result); /* "2 CPUs and 4 GiB...", or NULL if unknown */
const char *words_percent(Page *page, double share);         /* empty for NaN */
const char *words_gate(Page *page, const MetricResult *metric); /* "min 1, max 2", or empty */

/* ESTIMATE, and then "(95% interval 1.2 to 1.4)" or why there is none. */
const char *words_with_interval(Page *page, const char *estimate, Interval interval, int digits);

/* To its reference. Empty without one, or unless its case was MEASURED. */
const char *words_ratio(Page *page, const MetricResult *metric, bool measured);

/* Of text: every warning, those that matter most first. */
GPtrArray *words_warnings(const Result *result, Pool *pool);

/* Likewise, but of those that are alike only the first, which says how many more there are. */
GPtrArray *words_warning_groups(const Result *result, Pool *pool);

/* Of text: what the reader should do next, the most pressing first. Never empty. */
GPtrArray *words_advice(Page *page, const Result *result);

/* Bytes are shown as MiB, and short times as ms. */
typedef struct {
    double divisor;
    const char *unit; /* never NULL */
} Scale;

Scale scale_of(const char *unit, double typical);
Interval scale_interval(Scale scale, Interval interval);

/* Of CaseResult: the worst verdicts first, and otherwise in order. */
GPtrArray *cases_worst_first(const Result *result, Pool *pool);

/* A row for each case, or each of its primary or gated metrics, up to MOST. */
Sheet sheet_of_cases(Page *page, const Result *result, guint most);

/* Sweeps. A point is "2, 4Gi" under the heading "cpus, memory", which a NULL POINT gives. */
const char *words_point(Page *page, const Sweep *sweep, const SweepPoint *point);
const char *words_sweep_title(Page *page, const Sweep *sweep);
const char *words_sweep_answer(Page *page, const Result *result, const Sweep *sweep);
const char *words_sweep_block(Page *page, const Sweep *sweep); /* YAML to paste, or NULL */
Sheet sheet_of_sweep(Page *page, const Sweep *sweep);

/* Interference. The matrix has victims down and neighbours across. It has no rows unless the mode is pairs.
 */
typedef struct {
    const CaseResult *alone;
    GPtrArray *cells; /* of Slowdown, or NULL where the two did not meet */
} SlowdownRow;

typedef struct {
    GPtrArray *neighbours; /* of names */
    GPtrArray *rows;       /* of SlowdownRow */
} SlowdownMatrix;

SlowdownMatrix matrix_of_slowdowns(Page *page, const Result *result);
const char *words_matrix_cell(Page *page, const Slowdown *slowdown,
                              const char *times);      /* TIMES follows the figure */
const char *words_matrix_legend(const Result *result); /* NULL if no cell needs one */
Sheet sheet_of_slowdowns(Page *page, const Result *result);
const char *words_slowdown_answer(Page *page, const Result *result);

/* Fleets. */
const char *words_suspect(Page *page, const Suspect *suspect);
/* Of text: up to MOST pieces of evidence, and then its nodes' identifiers among SERIALS. */
GPtrArray *words_findings(Page *page, const Suspect *suspect, const json_t *serials, guint most);
const char *words_retest(Page *page);

/* Something for the operator to do about a fleet's nodes. */
typedef struct {
    const char *sentence;
    const char *commands; /* each on a line of its own; may be empty */
} Errand;

/* Of Errand: which nodes to return to service, which to take out of it, and how to test those again. */
GPtrArray *words_errands(Page *page, const Result *result);
