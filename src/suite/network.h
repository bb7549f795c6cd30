/* Reads a workload's `network:`, from networks/, from a file, or in place. */
#pragma once

#include "base/data/fields.h"
#include "base/embedded.h"
#include "model/network.h"
#include "model/suite.h"

extern const Embedded builtin_networks[];

/* const Network *. It is written out in full, so that a run's directory depends on no other file. */
extern const FieldType field_network;

const Embedded *builtin_network_find(const char *name, Error **err);

/* NAME is a built-in network's, or a path. NULL if that added an error to PROBLEMS. POOL owns the result. */
const Network *network_load(const char *name, Pool *pool, Problems *problems);

/* Holds WORKLOAD, which was read from MAP, to what its network demands. */
void network_check_workload(Workload *workload, const YamlNode *map, Reading *reading);
