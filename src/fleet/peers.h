/* Holds each case of a fleet to its peers: the cases of the same workload and parameters on the same
 * hardware. docs/acceptance.md has the rule. */
#pragma once

#include "model/result.h"

/* Fills in RESULT's peers and each case's standing. It changes no verdict. */
void peers_judge(Result *result);

/* Describes NODE's hardware, as in "H100, 96 CPUs, 8 GPUs". Two nodes have the same hardware exactly when
 * their descriptions are equal. The text is saved in the baselines of retests, so it must not change. The
 * caller frees it. */
char *peers_hardware(const Node *node);
