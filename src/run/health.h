/* Reads the snapshots of a run back from its directory. */
#pragma once

#include "run/run.h"

/* Returns the text of the snapshot that a case took, labelled with its node's name. If it took none, the text
 * says why. The caller frees it. */
char *run_read_snapshot(const Run *run, const Case *snapshot);

/* Judges the snapshots in the run directory, and stores the outcome in record->health. */
void run_judge_health(Run *run);
