/* A history, in each format. The writers return text that the caller frees. */
#pragma once

#include "model/history.h"
#include "report/words.h"

/* NODES is the set of names whose series are shown, or NULL for those that suit the format. */
typedef char *HistoryWriter(const History *history, GHashTable *nodes);

HistoryWriter report_history_text, report_history_html, report_history_json, report_history_csv;

static inline bool series_is_chosen(const PastSeries *series, GHashTable *nodes)
{
    return !nodes || g_hash_table_contains(nodes, series->node);
}

/* The remaining functions give the wording for text and HTML. Nothing is escaped, and the page owns every
 * result. */

const char *words_history_span(Page *page, const History *history);     /* "365 runs of acceptance..." */
const char *words_history_verdicts(Page *page, const History *history); /* "360 pass, 5 fail" */
const char *words_history_answer(Page *page, const History *history);   /* "2 changes of level, ..." */
const char *words_history_limits(Page *page, const History *history);   /* what it could not have seen */

/* The run's date, with its time if the previous or the next run was on the same day. */
const char *words_run_date(Page *page, const History *history, const PastRun *run);

const char *words_period(Page *page, const History *history, const PastRun *first, const PastRun *last);

const char *words_figure(Page *page, const PastFigure *figure); /* "fp64 of matmul" */
Scale scale_of_figure(const PastFigure *figure);

/* The change from the series' first level to its latest, such as "-4.2%"; empty if there is none. */
const char *words_series_change(Page *page, const PastSeries *series);
const char *words_series_noise(Page *page, const PastSeries *series);

/* The changes of one kind. */
typedef struct {
    const char *title, *note; /* the note may be NULL */
    GPtrArray *changes;       /* of LevelChange */
} ChangeSection;

/* Of ChangeSection: the sections that have any changes. */
GPtrArray *sections_of_changes(Page *page, const History *history);

const char *words_change_title(Page *page, const History *history, const LevelChange *change);

/* Of text: the figures that moved, and then the conditions that changed, up to MOST of each. */
GPtrArray *words_change_lines(Page *page, const History *history, const LevelChange *change, guint most);

#define REVISIONS_TITLE "Changes of revision"
#define REVISIONS_NOTE                                                                                       \
    "Figures from different revisions cannot be compared, so each revision has a series of its own. To see " \
    "whether the machines changed at the same time, run the earlier revision once more."

const char *words_revision_change(Page *page, const History *history, const RevisionChange *change);

const char *words_repeat_suspect(Page *page, const History *history, const RepeatSuspect *suspect);
