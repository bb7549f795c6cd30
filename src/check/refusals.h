/* The warnings for which a fleet's run refuses a node. docs/health.md lists them. */
#pragma once

#include "model/checkup.h"

/* Turns them into failures, in a CHECKUP that is not yet finished. */
void refusals_apply(Checkup *checkup);
