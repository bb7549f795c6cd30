/* Laying out text for a terminal of 80 columns. */
#pragma once

#include "model/answers.h"

enum { PAGE_WIDTH = 80, PAGE_DIGITS = 4, PAGE_LONGEST_NAME = 32 };

typedef struct {
    GString *out;
    bool colour;
    const char *dir; /* the run's, as the user would type it */
    Pool *pool;      /* owns every text that these functions return */
} Page;

const char *page_clean(Page *page, const char *text);
const char *page_short(Page *page, const char *text); /* one line, cut to PAGE_LONGEST_NAME */
const char *page_verdict(Page *page, Verdict verdict);
const char *page_number(Page *page, double value, int digits);     /* empty for NaN */
const char *page_range(Page *page, Interval interval, int digits); /* "1.2 to 1.4", or empty */

/* "LABEL  text", with later lines under the text. */
void page_paragraph(Page *page, int indent, const char *label, const char *text);

/* ALIGNMENT has an 'l' or an 'r' for each column. Every row is measured before any is added. */
typedef struct {
    const char *alignment;
    int *widths;
} Table;

Table table_new(Page *page, const char *alignment);
void table_measure(Table *table, const char *const *cells);
void table_add(Page *page, const Table *table, const char *const *cells);

/* ROWS is of arrays of cells. */
void page_table(Page *page, const char *alignment, const GPtrArray *rows);

/* The sections below the cases. Each adds nothing if the run has no such study. */
void page_sweeps(Page *page, const Result *result);
void page_interference(Page *page, const Result *result);
void page_fleet(Page *page, const Result *result);
