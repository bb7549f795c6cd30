/* Holds a resumed run to the cluster, namespace and partition in which it began. */
#pragma once

#include "engine/engine.h"

/* Fails if the open SESSION leads somewhere else than the last runner's did, unless nothing ever ran there.
 * Any other change is only mentioned. What SESSION could not learn this time is taken from the record. */
bool place_check(Session *session, Error **err);
