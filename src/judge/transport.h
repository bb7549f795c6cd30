/* Claims about the network that carried a team's collectives (docs/collective.md). */
#pragma once

#include "model/result.h"

/* Also gives each case whose nodes are at fault its strays. */
void judge_transport(Result *result);
