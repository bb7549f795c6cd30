/* A report that is being written, and laying it out for a terminal of 80 columns. */
#pragma once

#include "model/answers.h"

enum { PAGE_WIDTH = 80, PAGE_DIGITS = 4, PAGE_LONGEST_NAME = 32 };

typedef struct {
    GString *out;
    bool colour;
    const char *dir; /* the run's, as the user would type it */
    Pool *pool;      /* owns every text that these functions return */
} Page;

Page page_begin(const char *dir, bool colour);
char *page_end(Page *page); /* the caller frees it */
void page_add(Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

const char *page_clean(Page *page, const char *text);
const char *page_markup(Page *page, const char *text); /* for HTML or XML, attributes included */
const char *page_verdict(Page *page, Verdict verdict);
const char *page_number(Page *page, double value, int digits);     /* empty for NaN */
const char *page_range(Page *page, Interval interval, int digits); /* "1.2 to 1.4", or empty */

/* As page_range, or else "too few runs". METRIC is the one whose samples gave it, or NULL for a ratio. */
const char *page_interval(Page *page, const MetricResult *metric, Interval interval, int digits);

/* "LABEL  text", with later lines under the text. */
void page_paragraph(Page *page, int indent, const char *label, const char *text);
void page_lines(Page *page, const char *prefix, const char *text); /* as they are, broken to fit */

/* A table in no particular format. Its first row is the titles. */
typedef struct {
    const char *alignment; /* an 'l' or an 'r' for each column */
    GPtrArray *rows;       /* of arrays of text, which is not copied */
    guint left_out;        /* cases for which there was no room */
} Sheet;

Sheet sheet_new(Page *page, const char *alignment);
void sheet_add(Page *page, Sheet *sheet, ...); /* a text for each column */
const char **sheet_add_blank(Page *page, Sheet *sheet, const char *filler);

/* Empties the title of each column that has no cells. Every format leaves out a column that has neither a
 * title nor cells. */
void sheet_trim(Sheet *sheet);
bool sheet_has_column(const Sheet *sheet, int column);

/* The columns' widths, with the widest columns of text cut until the table fits. */
int *sheet_measure(Page *page, const Sheet *sheet);
void page_row(Page *page, const Sheet *sheet, const int *widths, guint row);
void page_sheet(Page *page, Sheet sheet);

/* The sections below the cases. Each adds nothing if the run has no such study. */
void page_contrasts(Page *page, const Result *result);
void page_sweeps(Page *page, const Result *result);
void page_interference(Page *page, const Result *result);
void page_fleet(Page *page, const Result *result);

/* The opening of a fleet's report: how many nodes are accepted, and why the others are not. */
void page_acceptance(Page *page, const char *count, const GPtrArray *rulings);
