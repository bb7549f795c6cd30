/* What a run's directory holds besides its journal: the suite that it ran, and its reports. */
#pragma once

#include "base/problems.h"
#include "model/result.h"
#include "run/run.h"
#include "suite/overrides.h"

#define RUNS_DIR "seatrial-runs"

/* The suite of the run in DIR. NULL if it added an error to PROBLEMS. */
Suite *run_read_suite(const char *dir, Problems *problems);

/* Judges the run in PATH, a directory or a zip, afresh. POOL owns the result. NULL if it added an error to
 * PROBLEMS. */
const Result *run_read_result(const char *path, Pool *pool, Problems *problems);

/* As run_read_result, but the min and max of GATES are added, and replace the run's own on the same metrics.
 * GATES may be NULL. */
const Result *run_read_with_gates(const char *path, const Overrides *gates, Pool *pool, Problems *problems);

/* Makes a directory in RUNS_DIR for a run of SUITE. The caller frees its name. */
char *run_new_directory(const Suite *suite);

/* Writes result.json and report.html into the run directory. If JSON is not NULL it gets the text of
 * result.json, even on failure, since making that again takes seconds for a fleet. */
bool run_save_result(const Run *run, const Result *result, char **json, Error **err);

/* Writes the run in DIR to FD as a zip. Its reports are made from RESULT, since a run that is still going has
 * none on disk, or old ones. LEFT_OUT is as for bundle_write. */
bool run_write_zip(const Result *result, const char *dir, int fd, GPtrArray *left_out, Error **err);
