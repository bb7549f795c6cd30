/* A suite's `levels:`, which say how long and how often its workloads run. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

extern const Shape level_shape;

/* Chooses the level called ASKED, or else the suite's own, and writes it into the workloads, which must have
 * inherited the suite's policy. Returns NULL if the suite has none. */
const Level *levels_apply(Suite *suite, const char *asked, const YamlNode *root, Reading *reading);
