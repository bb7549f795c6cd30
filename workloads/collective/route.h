/* Finds which network the data took on each node, and so which floor the bandwidth must reach. */
#pragma once

#include "transport/transport.h"
#include "workloads/collective/table.h"
#include "workloads/collective/world.h"

/* What a rank saw, or all the ranks of a node. */
typedef struct {
    NodeTransport transport;
    double port_rate; /* GB/s, of the fastest of the ports that NCCL took */
    int ports;        /* that have that rate */
    int ranks;
    bool efa;
} Route;

/* Every rank calls this together, once data has moved, since NCCL connects on first use. NETWORK is NULL
 * unless it is known without NCCL's log. Rank 0 has PEERS, and gets a Route in ROUTES for each node, in the
 * order of their first ranks. */
bool routes_gather(const World *world, const char *network, const Peer *peers, GArray *routes, Error **err);

/* Adds report.transport, and a line for each way that was taken between nodes. */
void routes_report(const GArray *routes, Trial *trial);

/* Sets the floor for busbw, if the hardware has one for OPERATION of BYTES among the ranks of PEERS. */
void routes_expect(const GArray *routes, const Operation *operation, size_t bytes, const Peer *peers,
                   Trial *trial);
