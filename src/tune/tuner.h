/* Changing this machine's clocks and limits, and putting them back. It uses NVML, so it belongs in a child
 * process. Each change is on record before it is made, under /run: a reboot ends the settings and the record
 * together. */
#pragma once

#include "model/telemetry.h"
#include "model/tune.h"

typedef struct Tuner Tuner;

/* Takes the machine's lock for RUN, which may be NULL. Fails if a live run has it, and then sets BUSY. */
Tuner *tuner_open(const char *run, bool *busy, Error **err);
void tuner_close(Tuner *tuner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tuner, tuner_close)

/* Makes and verifies each setting, and appends what is now in force to SETTINGS. After a failure, those
 * that were made stay until tuner_restore. */
bool tuner_apply(Tuner *tuner, const Tune *tune, json_t *settings, Error **err);

/* Undoes what is on record, whoever did it, and appends a line about each change to LINES. One that cannot
 * be undone stays on record. With DRY it only gives the lines. */
bool tuner_restore(Tuner *tuner, bool dry, json_t *lines, Error **err);

/* Whether anything is on record. Safe in any process. */
bool tune_is_on_record(void);

/* Whether the GPUs in an attempt's TELEMETRY ran at the clocks that SETTINGS locked. Safe in any process. */
bool tune_held_under_load(const json_t *settings, const Telemetry *telemetry, Error **err);
