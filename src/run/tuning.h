/* A run's `tune:`, from before its first step until after its last. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"

typedef struct Tuning Tuning;

/* Makes the settings on every machine that has work to do. TUNING stays NULL if the suite asks for none; end
 * it whether or not this succeeds. */
bool tuning_begin(Run *run, Session *session, Tuning **tuning, Error **err);

/* Marks an attempt that has just ended as interrupted if its node's agent did not hold the settings for all
 * of it, which only the runner can know. If the settings are gone, TROUBLE says so. TUNING may be NULL. */
void tuning_check_held(Tuning *tuning, const Job *job, Error **trouble);

/* Restores the settings, and frees TUNING. A setting that is left becomes a warning in the result. */
void tuning_end(Tuning *tuning);

/* For `seatrial clean`: restores what a crash left on this machine, saying what and counting it. */
bool tuning_clean(const Session *session, int *count, Error **err);
