/* The parts of report.html. It is all drawn here, so it needs its script only to sort tables. */
#pragma once

#include "report/typesetter.h"
#include "report/words.h"

extern const Typesetter html_typesetter;

void html_begin(Page *page, const char *title);
char *html_end(Page *page); /* as page_end */

void html_heading(Page *page, const char *title);
void html_text(Page *page, const char *element, const char *text); /* the element, holding TEXT */
void html_list(Page *page, const GPtrArray *items, guint most);
void html_sheet(Page *page, Sheet sheet);
void html_left_out(Page *page, guint count, const char *what); /* adds nothing if COUNT is 0 */
const char *html_sign(Verdict verdict); /* a symbol that tells verdicts apart without colour */
const char *html_verdict(Page *page, Verdict verdict);

/* Sections. Each adds nothing where it does not apply. CASES is from cases_worst_first. */
void html_metrics(Page *page, const Result *result, const GPtrArray *cases);
void html_contrasts(Page *page, const Result *result);
void html_sweeps(Page *page, const Result *result);
void html_interference(Page *page, const Result *result);
void html_bandwidth(Page *page, const GPtrArray *cases);
void html_fleet(Page *page, const Result *result);
void html_telemetry(Page *page, const GPtrArray *cases);
