/* Splits what one machine printed into sections, one for each command's output, and gives each to its
 * PasteForm. Every line goes to a PasteForm, to the kernel log's rules, or to unread.h. */
#pragma once

#include "check/saved/pastes.h"

#define BUG_REPORT_START "Start of NVIDIA bug report log file."
#define BUG_REPORT_END "End of NVIDIA bug report log file."

/* Whether LINE, without its indentation, starts the output of a tool that has a PasteForm. A log's lines do
 * not. */
bool sections_start(const char *line);

/* TEXT starts at that LINE of the paste's file. If PLACES is not NULL, it is an array of guint that maps
 * TEXT's lines to the file's, and LINE is a position in it, counted from 1. */
void sections_read(Paste *paste, const char *text, long line, const GArray *places);
