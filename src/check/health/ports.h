/* A node's RDMA ports and network interfaces, as its snapshot shows them. They are in the snapshot's pool. */
#pragma once

#include "check/health/folder.h"

#define RDMA_DEVICES "/sys/class/infiniband"
#define INTERFACES "/sys/class/net"
#define REPEAT_MARK "#" /* added, with a number, to a name that repeats in a paste */

#define CHECK_CABLE "reseat or replace its cable and transceivers, and look at the switch's port"
#define LOAD_RDMA_DRIVER "load its RDMA module, such as mlx5_ib; the kernel log says why one refused a card"
#define SET_MTU "give every port on that network the same MTU, as with 'ip link set NAME mtu 9000'"

typedef struct {
    const Folder *files;
    const char *name;
    const char *label;        /* with its PCI address */
    const char *model;        /* of its card, or NULL */
    const char *master;       /* the bond or bridge that it is part of, or NULL */
    bool wired;               /* an Ethernet port: not Wi-Fi, USB, a bond or a virtual function */
    bool enabled;             /* it has not been set down */
    bool carrier, no_carrier; /* neither if that is unknown */
    double speed;             /* in Gb/s, or NaN */
} Interface;

/* The numbers in a port's files `state` and `phys_state`. */
enum { PORT_DOWN = 1, PORT_INIT, PORT_ARMED, PORT_ACTIVE };
enum { PHYSICAL_POLLING = 2, PHYSICAL_DISABLED, PHYSICAL_TRAINING, PHYSICAL_UP, PHYSICAL_RECOVERING };

/* The ports of one model, apart from virtual functions. */
typedef struct {
    guint count, active;
    guint cards, active_cards; /* the cards that have such ports, and those with an active one */
    bool lesser;               /* another model has more ports active than this one has in all */
} LikePorts;

typedef struct {
    const Folder *device, *files;
    const LikePorts *like;
    const Interface *interface; /* may be NULL */
    const char *name;           /* "mlx5_0/1" */
    const char *label;          /* "mlx5_0 port 1 (0000:1a:00.0)" */
    /* Its card's model and its link layer. Ports with the same model are compared. */
    const char *model;
    const char *card;             /* "0000:1a:00.", which a card's functions share; or its device's name */
    double state, physical, rate; /* NaN if unknown; the rate is in Gb/s */
    bool active, infiniband, efa, virtual_function;
    bool software; /* as Soft-RoCE is */
} RdmaPort;

/* Each gives NULL for a NULL snapshot. */
GPtrArray *interfaces_read(const Snapshot *snapshot);
GPtrArray *rdma_ports_read(const Snapshot *snapshot, const GPtrArray *interfaces);

const Interface *interface_named(const GPtrArray *interfaces, const char *name); /* or NULL */

/* Guesses whether PORT is for management or storage. Nothing marks such a port, but it uses Ethernet, and its
 * model has fewer ports than the one that jobs use. */
bool rdma_port_is_for_management(const RdmaPort *port);

/* The first of PORTS on the card that has the PCI function at ADDRESS, or NULL. Any function will do, since
 * two that are bonded have one RDMA device between them. */
const RdmaPort *rdma_port_on_card(const GPtrArray *ports, const char *address);

/* How NICs can reach the memory of NVIDIA's GPUs. */
typedef enum { GPUDIRECT_UNKNOWN, GPUDIRECT_NONE, GPUDIRECT_DMA_BUF, GPUDIRECT_MODULE } GpuDirect;
GpuDirect gpudirect_read(const Snapshot *snapshot);
