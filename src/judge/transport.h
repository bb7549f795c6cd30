/* Claims about the network that carried a team's collectives (docs/collective.md). */
#pragma once

#include "model/result.h"

/* Also fills in the transport_faults of each case whose nodes are at fault. */
void judge_transport(Result *result);
