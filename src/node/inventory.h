/* Builds the "host" object of a journal and a result: this machine's Node, and whatever else distinguishes it
 * from another. */
#pragma once

#include "base/data/json.h"

/* Host name, kernel, CPU, topology, memory, governor, usable CPUs and GPUs; null for what is unknown.
 * ROOT is "" for the live system, or a recorded tree of /proc, /sys and /dev. */
json_t *inventory_take(const char *root);
