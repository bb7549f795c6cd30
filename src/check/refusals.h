/* Some findings that are only warnings in `seatrial check` fail a node in a fleet's run. These are called
 * refusals, and docs/health.md lists them. */
#pragma once

#include "model/checkup.h"

/* Turns those warnings into failures. Call it before checkup_finish. */
void refusals_apply(Checkup *checkup);
