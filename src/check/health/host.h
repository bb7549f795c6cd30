/* The rules about the host's own parts, a file for each. docs/health-host.md lists them. */
#pragma once

#include "check/health/inspection.h"

void host_judge_cpus(const Inspection *inspection); /* and how the memory is spread over them */
void host_judge_edac(const Inspection *inspection);
void host_judge_mounts(const Inspection *inspection);
void host_judge_disks(const Inspection *inspection);
void host_judge_smart(const Inspection *inspection);
void host_judge_chassis(const Inspection *inspection);

/* The lines of TEXT, which may be NULL, in SNAPSHOT's pool. */
GPtrArray *host_lines(const Snapshot *snapshot, const char *text);

/* The fields of LINE between any of SEPARATORS, without their blanks, likewise. With a blank among the
 * separators, no field is empty. */
GPtrArray *host_fields(const Snapshot *snapshot, const char *line, const char *separators);

/* Says in one line why the item of TOOL, which would show WHAT, is of no use. */
void host_note_no_answer(const Inspection *inspection, Layer layer, const char *what, const char *tool,
                         const char *package, const SnapshotItem *item);
