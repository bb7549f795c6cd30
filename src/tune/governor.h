/* Sets the frequency governor of this machine's CPUs. */
#pragma once

#include "tune/changes.h"

/* Gives GOVERNOR to every CPU. Saves the changes in CHANGES first, and appends the setting to SETTINGS. */
bool tune_governors(const char *governor, TuneChanges *changes, GPtrArray *settings, Error **err);
bool tune_set_governor(int cpu, const char *name, Error **err);
