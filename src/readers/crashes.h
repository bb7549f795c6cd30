/* Finds the messages that launchers, schedulers and shells print when a program dies. The program's own
 * output may look complete. */
#pragma once

#include "readers/tool-run.h"

/* Fails each run of LOG, from the index FIRST on, that is followed by such a message. A message before all of
 * them belongs to a run that printed nothing, and adds a failed run. Runs whose `line` is not set are
 * ignored. */
void crashes_find(ToolLog *log, guint first);
