/* How a pod gets a node's RDMA devices: which of the node's resources they are, and how many to ask for. */
#pragma once

#include "model/needs.h"

#define RDMA_INSTALL_PLUGIN                                                                                  \
    "install an RDMA device plugin, as NVIDIA's Network Operator or AWS's EFA plugin; if its resource has "  \
    "an unusual name, write network: {from: infiniband, devices: [NAME]}"

/* Whether RESOURCE has a name that plugins give to RDMA devices. */
bool rdma_is_resource(const char *resource);

/* Whether POD's own settings may bring RDMA devices, so that seatrial chooses none. */
bool rdma_pod_has_own(const PodSettings *pod);

/* Of Allocatable: what a pod with NEEDS asks NODE for. It is empty if NODE offers nothing. A pod that SHARES
 * the node with others of its step takes one of each resource. */
GArray *rdma_resources(const Needs *needs, const Node *node, bool shares, Pool *pool);

/* Whether NEEDS asks for RDMA devices, and NODE is a Kubernetes node that offers none. */
bool rdma_is_unoffered(const Needs *needs, const Node *node);
