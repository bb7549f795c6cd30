/* What launchers, schedulers and shells say of a program that died. The program's own output may look whole.
 */
#pragma once

#include "readers/tool-run.h"

/* Fails each run of LOG, from the one at FIRST on, that such a line follows. A line that comes before them
 * all tells of a run that printed nothing, and adds a failed one. Only runs that have a line take part. */
void crashes_find(ToolLog *log, guint first);
