/* Progress on standard error: one live line on a terminal, and a line for each step elsewhere. */
#pragma once

#include "run/run.h"

typedef struct Progress Progress;

Progress *progress_new(const Record *record);
void progress_free(Progress *progress); /* clears the live line */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

RunObserver progress_observer(Progress *progress);
