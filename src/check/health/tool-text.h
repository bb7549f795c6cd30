/* Helpers for the rules that read a tool's output or one of the kernel's tables. */
#pragma once

#include "check/health/inspection.h"

/* The lines of TEXT, which may be NULL, in SNAPSHOT's pool. */
GPtrArray *tool_text_lines(const Snapshot *snapshot, const char *text);

/* Splits LINE at any of SEPARATORS, and returns the trimmed fields in SNAPSHOT's pool. If a blank is a
 * separator, empty fields are dropped. */
GPtrArray *tool_text_fields(const Snapshot *snapshot, const char *line, const char *separators);

/* Adds a finding that WHAT is unknown, and says why TOOL's ITEM is of no use. PACKAGE is what to install for
 * it. */
void tool_text_note_missing(const Inspection *inspection, Layer layer, const char *what, const char *tool,
                            const char *package, const SnapshotItem *item);
