/* The network that a node used for a collective. The built-in workload and the runner both use this. In JSON
 * it is
 *
 *   {"host": "node1", "network": "IB", "nics": ["mlx5_0"], "gpudirect": "on", "rdma_ports": 1}
 *
 * with "provider", "nvlink" and "obstacle" where they apply. Whatever is not known is absent. */
#pragma once

#include "base/data/json-struct.h"

/* The network of the built-in collective among CPUs without MPI. */
#define NETWORK_TCP "TCP"

/* Whether GPUDirect was used. The values are bit masks, so combining an ON and an OFF connection gives
 * PARTLY. */
typedef enum { DIRECT_UNKNOWN, DIRECT_ON, DIRECT_OFF, DIRECT_PARTLY } DirectUse;

/* What kept NCCL from using RDMA. If there are several obstacles, the later one in this list is reported. */
typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_NO_DEVICE,
    OBSTACLE_NO_LIBRARY,
    OBSTACLE_DISABLED,
    OBSTACLE_LOCKED_MEMORY,
} Obstacle;

/* It holds no pointers, so that ranks can send it to each other. */
typedef struct {
    char host[64];
    char network[32];  /* as NCCL calls it: "IB", "Socket", or a plugin's name. Empty if unknown */
    char provider[16]; /* libfabric's, such as "efa" or "tcp" */
    char nics[512];    /* the RDMA devices that NCCL took, with spaces between */
    DirectUse gpudirect;
    Obstacle obstacle;
    int rdma_ports; /* that are active, as the workload saw them; -1 if it did not look */
    bool nvlink;    /* NVLink reaches other nodes */
    /* The bandwidth in GB/s that NCCL planned for its rings, if they use only NVLink within the node;
     * otherwise 0. It is not written to JSON. */
    double planned;
} NodeTransport;

#define NODE_TRANSPORT_UNKNOWN ((NodeTransport){ .rdma_ports = -1 })

/* Adds what another RANK of the same node saw. */
void transport_merge(NodeTransport *node, const NodeTransport *rank);

/* Whether all traffic to other nodes went by NVLink, so that the network that NCCL chose was never used. */
bool transport_is_nvlink(const NodeTransport *node);
bool transport_is_sockets(const NodeTransport *node);

void transport_add_nic(NodeTransport *node, const char *name);
bool transport_has_nic(const NodeTransport *node, const char *name);

/* "NCCL used IB on 8 NICs, with GPUDirect". The caller frees it. */
char *transport_describe(const NodeTransport *node);

/* What to do about a node that did not use its RDMA ports, or could not. */
const char *transport_remedy(const NodeTransport *node);

json_t *transport_to_json(const NodeTransport *node);

/* For a member that is a GArray * of NodeTransport, which the struct then owns. */
extern const JsonType json_as_transports;
