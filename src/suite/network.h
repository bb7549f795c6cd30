/* Reads a workload's `network:`, which is the name of a built-in network, a file's path, or a mapping. */
#pragma once

#include "base/data/fields.h"
#include "base/embedded.h"
#include "model/network.h"
#include "model/suite.h"

extern const Embedded builtin_networks[];

/* Reads a const Network *. It is saved in full, so that a run directory depends on no other file. */
extern const FieldType field_network;

const Embedded *builtin_network_find(const char *name, Error **err);

/* NAME is a built-in network's, or a path. NULL if that added an error to PROBLEMS. POOL owns the result. */
const Network *network_load(const char *name, Pool *pool, Problems *problems);

/* Checks that WORKLOAD, which was read from MAP, meets its network's demands, and makes it ask for RDMA if
 * the network has devices. */
void network_check_workload(Workload *workload, const YamlNode *map, Reading *reading);
