/* What this machine is, for the record. */
#pragma once

#include "model/record.h"

/* Host name, kernel, CPU, topology, memory, governor, usable CPUs and GPUs; null for what is unknown.
 * ROOT is "" for the live system, or a recorded tree of /proc, /sys and /dev. */
json_t *inventory_take(const char *root);

/* The machine as a place to run. Its name points into INVENTORY. */
Node inventory_target(const json_t *inventory);
