/* Which of a port's addresses and partition keys reach other nodes. */
#pragma once

#include "workloads/rdma/nics.h"

/* Fills in NIC's indexes and subnet from the port's folder FILES, or leaves it out if it has no address.
 * Returns the name of its network interface, or NULL. */
const char *addresses_read(Nic *nic, const char *files, Pool *pool);
