/* The matrices of supporting workloads. model/servers.h says what becomes of them. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

/* Adds the keys of each server's matrix to those of its clients. */
void servers_share_matrices(Suite *suite, Pool *pool);

/* Takes them out of a suite that has been written as JSON, so that it reads back as it was first read. */
void servers_unshare_matrices(json_t *written);

/* Reports what cannot be swept about WORKLOAD, as a client or as a server. MAP is the workload's. */
void servers_check(const Workload *workload, const Suite *suite, const YamlNode *map, Reading *reading);
