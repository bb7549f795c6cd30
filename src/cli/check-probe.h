/* `seatrial check --probe`, which runs the suite gpu-smoke to prove that the GPUs compute correctly. */
#pragma once

#include "model/checkup.h"

/* Runs gpu-smoke, with the engine settings of the suite MODEL, on each node that has GPUs and no broken
 * layer, and adds the findings to CHECKUP. DIR is the run directory, or NULL for a new one. */
void check_probe(Checkup *checkup, const Suite *model, bool cluster, const char *dir);
