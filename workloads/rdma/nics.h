/* A node's RDMA ports, as /sys shows them. Each port counts as one NIC. */
#pragma once

#include "base/data/json.h"

typedef struct {
    const char *name; /* "mlx5_3", or "mlx4_0/2" if the device has several ports */
    const char *device;
    int port;
    const char *address; /* on the PCI bus, or NULL */
    const char *card;    /* an ID that all the functions of one card share */
    const char *serial;  /* of the card, or failing that its GUID; may be NULL */
    const char *model;   /* the card's model and link layer, by which like ports are grouped */
    const char *layer;   /* LAYER_INFINIBAND, LAYER_ETHERNET or LAYER_EFA */
    const char *subnet;  /* the InfiniBand prefix, or the IP network; NULL if unknown */
    int numa_node, gid_index, pkey_index; /* -1 if unknown, or if perftest may choose */
    double link;                          /* in Gb/s; 0 if no figure follows from the port's rate */
    double traffic;                       /* what others are sending or receiving through it, in Gb/s */
    bool software;                        /* the CPU does the NIC's work, as in Soft-RoCE */
    bool bond, virtual_function;
    bool unaddressed;     /* RoCE with a link-local address only */
    bool secondary;       /* another model has more ports, so this one is likely for storage or management */
    const char *left_out; /* why it is not tested, as a clause; or NULL */
    const char *remedy;   /* how to fix that, if the set-up is at fault */
} Nic;

#define LAYER_INFINIBAND "infiniband"
#define LAYER_ETHERNET "ethernet"
#define LAYER_EFA "efa"

#define GIVE_DEVICES                                                                                         \
    "a container needs resources: {rdma: true}, and a pod also an RDMA device plugin on its node, such as "  \
    "NVIDIA's Network Operator installs; on a host, run 'modprobe "                                          \
    "ib_uverbs' and see that you may write to /dev/infiniband/uverbs*"

/* Of Nic: every port, in the order of the PCI bus. */
GPtrArray *nics_read(Pool *pool);

/* For the other rank. */
json_t *nics_to_json(const GPtrArray *nics);
GPtrArray *nics_from_json(const json_t *list, Pool *pool); /* NULL if LIST is malformed */
