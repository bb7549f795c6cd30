/* What the commands that run or read a run have in common. */
#pragma once

#include "model/result.h"
#include "run/run.h"
#include "suite/overrides.h"

/* As suite_load, but NAME may also be a hep-score config. */
Suite *conduct_load(const char *name, const Overrides *overrides, Problems *problems);

/* The suite of the run in DIR, or NULL after printing why not. */
Suite *conduct_suite_of(const char *dir);

/* Writes result.json into the run's directory. */
bool conduct_save(const Run *run, const Result *result, Error **err);

/* Carries out RUN with progress, saves and prints its result, and returns the exit code. DIR is its
 * directory as the user would type it. */
int conduct_run(Run *run, const char *dir, bool json);
