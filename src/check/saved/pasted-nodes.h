/* Makes Nodes of a paste once all of it has been read, and puts them through the health rules. */
#pragma once

#include "check/health/health.h"
#include "check/saved/pastes.h"

/* Appends its Nodes to MACHINES, and returns the first or NULL. One that was launched takes the findings. */
Node *paste_finish(Paste *paste, const HealthOptions *options, GPtrArray *machines);
