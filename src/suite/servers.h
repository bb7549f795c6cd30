/* Handles the matrices of supporting workloads. model/servers.h explains how they are run. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

/* Adds the keys of each server's matrix to those of its clients. */
void servers_share_matrices(Suite *suite, Pool *pool);

/* Removes those keys again from a suite that has been written as JSON, so that reading it back gives the same
 * suite. */
void servers_unshare_matrices(json_t *written);

/* Reports the mistakes in WORKLOAD's `beside` if it is a client, or in its matrix if it is a server. MAP is
 * its mapping in the suite. */
void servers_check(const Workload *workload, const Suite *suite, const YamlNode *map, Reading *reading);
