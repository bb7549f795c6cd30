/* A suite's `levels:`, which say how long and how often its workloads run. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

extern const Shape level_shape;

/* Chooses the level called ASKED, or the suite's default if ASKED is NULL, and applies it to the workloads.
 * They must already have inherited the suite's policy. Returns NULL if the suite has no levels. */
const Level *levels_apply(Suite *suite, const char *asked, const YamlNode *root, Reading *reading);
