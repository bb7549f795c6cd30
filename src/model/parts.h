/* The parts of a node that a report can name, and that a vendor can replace. */
#pragma once

#include "base/pool.h"
#include "model/snapshots.h"

typedef enum {
    PART_GPU,
    PART_NIC,
    PART_PATH, /* between two GPUs of a node */
    PART_RAIL, /* between the corresponding NICs of several nodes */
    PART_CPU,
    PART_DIMM,
    PART_DISK,
    PART_MOUNT,
    PART_SENSOR, /* of the BMC, which is how a power supply or a fan is known */
    PART_PCI,    /* any other device on the bus, such as a bridge or an NVSwitch */
    PART_OTHER,  /* a part that a workload names, and that no inventory has */
} PartKind;

const char *part_kind_name(PartKind kind);

/* Any text but the name may be NULL. */
typedef struct {
    PartKind kind;
    const char *name;  /* "GPU 3", "mlx5_3", "nvme0n1" */
    const char *alias; /* a NIC's interface, or a disk's controller */
    const char *model, *firmware;
    const char *address; /* on the PCI bus, as sysfs writes it */
    const char *uuid;
    const char *serial; /* for an RDMA NIC, its GUID */
    bool missing;       /* a sound node has it, and this one does not */
} Part;

/* What one node is made of. A text that is unknown is NULL, and a number is NaN. */
typedef struct {
    const char *product, *serial, *system_uuid, *bios;
    const char *os, *kernel, *cpu_model, *gpu_driver;
    double cpus, memory;
    GPtrArray *parts;                        /* of Part */
    const char *snapshots[MOMENT_AFTER + 1]; /* their files, relative to the run's directory */
} NodeInventory;

NodeInventory *node_inventory_new(Pool *pool);

/* Copies PART and its texts into POOL. An empty text counts as unknown. */
Part *node_inventory_add(NodeInventory *inventory, Pool *pool, Part part);

/* The part of that KIND that has ID as its name, alias, address or UUID; or NULL. INVENTORY and ID may be
 * NULL. */
Part *node_inventory_find(const NodeInventory *inventory, PartKind kind, const char *id);

/* The part of INVENTORY that has the same position as PART, which belongs to another inventory; or NULL. */
Part *node_inventory_in_place_of(const NodeInventory *inventory, const Part *part);
