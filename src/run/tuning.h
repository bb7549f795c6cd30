/* A run's `tune:`, from before its first step until after its last. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

typedef struct Tuning Tuning;

/* Applies the settings on every machine that has work to do. *TUNING stays NULL if the suite has none. The
 * caller must call tuning_end even on failure. */
bool tuning_begin(Run *run, Session *session, Tuning **tuning, Error **err);

/* Call when JOB's attempt has ended. Marks it as interrupted if the settings were not in force on its node
 * throughout, which only the runner can know. Sets TROUBLE if they are gone. TUNING may be NULL. */
void tuning_check_held(Tuning *tuning, const Job *job, Error **trouble);

/* Restores the settings, and frees TUNING. A setting that cannot be restored becomes a warning in the
 * result. */
void tuning_end(Tuning *tuning);

/* For `seatrial clean`: restores what a crash left on this machine, saying what and counting it. */
bool tuning_clean(const Session *session, int *count, Error **err);
