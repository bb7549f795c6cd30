/* `seatrial check --probe`: what a check can only infer from the outside, a run of gpu-smoke proves. */
#pragma once

#include "model/checkup.h"

/* Runs it with the engine of MODEL on each node that has GPUs and no broken layer, and adds the findings. The
 * run goes to DIR, or if that is NULL to a new directory. */
void check_probe(Checkup *checkup, const Suite *model, bool cluster, const char *dir);
