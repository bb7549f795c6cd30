/* Makes Nodes of a paste once all of it has been read, and puts them through the health rules. */
#pragma once

#include "check/health/health.h"
#include "check/saved/pastes.h"

/* Appends the paste's Nodes to MACHINES, and returns the first, or NULL. If a launcher named the paste's
 * host, that first Node also gets the paste's findings. */
Node *paste_finish(Paste *paste, const HealthOptions *options, GPtrArray *machines);
