/* Keeps a resumed run in the cluster, namespace and partition in which it began. */
#pragma once

#include "engine/engine.h"

/* Fails if the open SESSION is connected to another place than the last runner's was, unless nothing ever ran
 * there. A smaller change only causes a warning. Facts that SESSION could not learn this time are taken from
 * the record. */
bool place_check(Session *session, Error **err);
