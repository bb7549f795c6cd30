/* Changes this machine's clocks and limits, and restores them. It calls NVML, which can hang, so it belongs
 * in a child process. Each change is recorded (changes.h) before it is made. */
#pragma once

#include "model/tune.h"

typedef struct Tuner Tuner;

/* Takes the machine's lock for RUN, which may be NULL. Fails if a live run has it, and then sets BUSY. */
Tuner *tuner_open(const char *run, bool *busy, Error **err);
void tuner_close(Tuner *tuner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tuner, tuner_close)

/* Makes and verifies each setting, and appends what is now in force to SETTINGS. After a failure, those
 * that were made stay until tuner_restore. */
bool tuner_apply(Tuner *tuner, const Tune *tune, GPtrArray *settings, Error **err);

/* Undoes what is on record, whoever did it, and appends a line about each change to LINES, which owns them.
 * One that cannot be undone stays on record. With DRY it only gives the lines. */
bool tuner_restore(Tuner *tuner, bool dry, GPtrArray *lines, Error **err);
