/* The wording that text, Markdown and HTML share, before it is laid out. Nothing here is escaped, and the
 * page owns every result. */
#pragma once

#include "base/units.h"
#include "model/chain.h"
#include "model/pairing.h"
#include "report/page.h"

const char *words_heading(Page *page, const Record *record); /* "quick, native on ..." */
/* A note to follow the verdict, such as " (the run is unfinished)". It is usually empty. */
const char *words_verdict_note(Page *page, const Result *result);
const char *words_score(Page *page, const Result *result);

/* A fleet or a comparison is seldom run for a score, so its report does not say that there is none. */
static inline bool shows_score(const Result *result)
{
    return result->scored || !(result->acceptance || result->contrasts->len);
}

/* "0.52, over 2 cores (the CPUs that it was granted)". NULL if there is no such figure. */
const char *words_per_core(Page *page, const Result *result);
const char *words_per_watt(Page *page, const Result *result);
const char *words_tags(Page *page, const Result *result); /* "site=a, rack=2", or NULL */

#define WORDS_OF_INTERVALS "Intervals show how well each figure repeated in this run, not from run to run."

const char *words_granted(Page *page, const Result *result); /* "2 CPUs and 4 GiB...", or NULL if unknown */
const char *words_fact(Page *page, const char *fact);        /* one line of it, or the start of a hash */
const char *words_percent(Page *page, double share);         /* empty for NaN */
const char *words_gate(Page *page, const MetricResult *metric); /* as metric_gate_text, or empty */

/* ESTIMATE, and then "(95% interval 1.2 to 1.4)" or why there is none. */
const char *words_with_interval(Page *page, const char *estimate, Interval interval, int digits);

/* The ratio of METRIC to its reference. It is empty if there is no reference, or unless the case was
 * MEASURED. */
const char *words_ratio(Page *page, const MetricResult *metric, bool measured);

/* The figure as a share of what was expected, or NaN. If the metric has parts or copies, it is the worst
 * one's. */
double metric_share(const MetricResult *metric);

/* The set of CaseResult that are evidence against some suspect, and so are reported in that suspect's
 * section. */
GHashTable *cases_of_suspects(const Result *result, Pool *pool);

/* Whether CLAIM only repeats what a suspect's snapshot shows. */
bool claim_is_of_suspect(const Result *result, const Claim *claim);

/* Of text: every warning, those that matter most first. */
GPtrArray *words_warnings(const Result *result, Pool *pool);

/* Like words_warnings, but warnings of the same cause and pattern are merged into the first, which says how
 * many more there are. */
GPtrArray *words_warning_groups(const Result *result, Pool *pool);

/* Of text: what the reader should do next, the most pressing first. Never empty. */
GPtrArray *words_advice(Page *page, const Result *result);

/* more_runs_hint as a sentence, with the page's run directory in the command. */
const char *words_more_runs(Page *page, const Result *result, long more);

Interval scale_interval(Scale scale, Interval interval);

/* The name of its verdict, or a milder word if it is excused. */
const char *words_case_verdict(const CaseResult *result);

/* Of CaseResult: the worst verdicts first, and otherwise in order. */
GPtrArray *cases_worst_first(const Result *result, Pool *pool);

/* A row for each case, or each of its primary or gated metrics, up to MOST. */
Sheet sheet_of_cases(Page *page, const Result *result, guint most);

/* Sweeps. words_point gives a point's values, such as "2, 4Gi". With a NULL POINT it gives the column's
 * title, such as "cpus, memory". */
const char *words_point(Page *page, const Sweep *sweep, const SweepPoint *point);
const char *words_point_named(Page *page, const Sweep *sweep,
                              const SweepPoint *point); /* "cpus=2 memory=4Gi" */
const char *words_sweep_title(Page *page, const Sweep *sweep);
const char *words_sweep_answer(Page *page, const Result *result, const Sweep *sweep);
const char *words_sweep_block(Page *page, const Sweep *sweep); /* YAML to paste, or NULL */
Sheet sheet_of_sweep(Page *page, const Sweep *sweep);

#define NO_ALLOCATION "No allocation is recommended, since these runs cannot tell"

/* Sweeps of a server, for which the functions above call these. words_server_answer returns NULL if the
 * wording of an ordinary sweep applies. */
const char *words_server_title(Page *page, const Sweep *sweep);
const char *words_server_answer(Page *page, const Sweep *sweep);
const char *words_client_bound(Page *page, const Sweep *sweep, const SweepPoint *point);
Sheet sheet_of_server(Page *page, const Sweep *sweep);
GPtrArray *gated_metrics(Page *page, const Sweep *sweep); /* of MetricResult: the first few, from any point */

/* Paired runs. If workloads are compared, words_compared_commands gives lines such as "gzip-1: gzip -1
 * big.log". */
Sheet sheet_of_contrasts(Page *page, const Result *result);
const char *words_contrast(Page *page, const Contrast *contrast);
const char *words_contrast_method(const Result *result);
GPtrArray *words_compared_commands(Page *page, const Result *result);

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

/* Fleets. The count is "61 of 64 nodes accepted", or NULL for a run that is no fleet's. */
const char *words_acceptance(Page *page, const Result *result);
const char *words_chain_acceptance(Page *page, const Chain *chain);

/* Of text: which nodes are not accepted, and why. RESULT has their faulty parts, and may be NULL. */
GPtrArray *words_rulings(Page *page, const Acceptance *acceptance, const Result *result);
GPtrArray *words_chain_rulings(Page *page, const Chain *chain);

const char *words_names(Page *page, const GPtrArray *names);    /* "a, b and 9 more" */
const char *words_joined(Page *page, const GPtrArray *clauses); /* with semicolons */

/* A row for each set of peers. Its last column has their class, where a figure has several. */
Sheet sheet_of_peers(Page *page, const Result *result);

/* Suspects. BRIEF asks for the shorter form that suits a terminal. */
const char *words_suspect(Page *page, const Suspect *suspect);
const char *words_part_name(Page *page, const Part *part);          /* "NIC mlx5_3" */
const char *words_part(Page *page, const Part *part);               /* its name and its identifiers */
const char *words_blamed_parts(Page *page, const Suspect *suspect); /* " (GPU 3, NIC mlx5_3)", or empty */
const char *words_repeat(Page *page, const Suspect *suspect);       /* the command that reproduces it */
Sheet sheet_of_figures(Page *page, const Suspect *suspect, guint most, bool brief);

/* Each returns lines of text. In order, they give the suspect's evidence, with similar tests merged; its
 * figures beside those of named peers; the paths of the snapshots that show its faults; and the facts about a
 * node. */
GPtrArray *words_findings(Page *page, const Suspect *suspect, guint most, bool brief);
GPtrArray *words_comparisons(Page *page, const Result *result, const Suspect *suspect, guint most,
                             bool brief);
GPtrArray *words_snapshots(Page *page, const Result *result, const Suspect *suspect);
GPtrArray *words_inventory(Page *page, const NodeInventory *inventory, bool brief);

const char *words_retest(Page *page, const Result *result);

/* Something for the operator to do about a fleet's nodes. */
typedef struct {
    const char *sentence;
    const char *commands; /* each on a line of its own; may be empty */
} Action;

/* Of Action: which nodes to return to service, which to take out of it, and how to test those again. */
GPtrArray *words_actions(Page *page, const Result *result);
