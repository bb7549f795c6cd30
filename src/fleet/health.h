/* What the snapshots of a fleet's nodes mean for its verdict and its suspects. */
#pragma once

#include "fleet/suspects.h"

void health_claim_nodes(Result *result, Suspects *suspects);
