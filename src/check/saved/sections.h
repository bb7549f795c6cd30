/* Cuts what one machine printed into the outputs of its commands, and gives each to its reader. Every line
 * goes to a reader, to the kernel log's rules or to unread.h. */
#pragma once

#include "check/saved/pastes.h"

#define BUG_REPORT_START "Start of NVIDIA bug report log file."
#define BUG_REPORT_END "End of NVIDIA bug report log file."

/* Whether LINE, without its indentation, starts the output of a tool that is read. A log's lines do not. */
bool sections_start(const char *line);

/* The first line of TEXT is that LINE of the paste's file. If PLACES is not NULL, LINE counts in that array
 * of guint instead, from 1. */
void sections_read(Paste *paste, const char *text, long line, const GArray *places);
