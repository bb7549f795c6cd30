/* Reads the snapshots of a run back from its directory. */
#pragma once

#include "run/run.h"

/* The snapshot that a case of the run took, under its node's name. If it took none, the text says why. The
 * caller frees it. */
char *run_read_snapshot(const Run *run, const Case *snapshot);

/* Judges the snapshots that the run's directory holds, and makes that the health of its record. */
void run_judge_health(Run *run);
