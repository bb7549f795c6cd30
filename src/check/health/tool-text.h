/* Helps the rules that read what a tool printed, or a table of the kernel's. */
#pragma once

#include "check/health/inspection.h"

/* The lines of TEXT, which may be NULL, in SNAPSHOT's pool. */
GPtrArray *tool_text_lines(const Snapshot *snapshot, const char *text);

/* The fields of LINE between any of SEPARATORS, without their blanks, likewise. With a blank among the
 * separators, no field is empty. */
GPtrArray *tool_text_fields(const Snapshot *snapshot, const char *line, const char *separators);

/* Says in one line why the item of TOOL, which would show WHAT, is of no use. */
void tool_text_note_missing(const Inspection *inspection, Layer layer, const char *what, const char *tool,
                            const char *package, const SnapshotItem *item);
