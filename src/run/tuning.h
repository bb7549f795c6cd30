/* A run's `tune:`, from before its first step until after its last. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

typedef struct Tuning Tuning;

/* Makes the settings on every machine that has work to do. TUNING stays NULL if the suite asks for none; end
 * it whether or not this succeeds. */
bool tuning_begin(Run *run, Session *session, Tuning **tuning, Error **err);

/* For an attempt that has just ended. If the settings did not last through it, it is to be run again; and if
 * they are gone, TROUBLE says so. */
void tuning_vouch(Tuning *tuning, const Job *job, Error **trouble);

/* Restores them, and frees TUNING. A failure to becomes a warning in the result. */
void tuning_end(Tuning *tuning);

/* For `seatrial clean`: restores what a crash left on this machine, saying what and counting it. */
bool tuning_clean(const Session *session, int *count, Error **err);
