/* A node's PCI devices and the links between them, as its snapshot shows them. */
#pragma once

#include "base/quantity.h"
#include "check/health/folder.h"
#include "gpu/devices.h"

/* From the least to the most that a job's speed depends on it. */
typedef enum { PCI_OTHER, PCI_DISK, PCI_NIC, PCI_RDMA_NIC, PCI_GPU, PCI_KIND_COUNT } PciKind;

typedef struct {
    double speed, width; /* in GT/s and lanes; NaN if unknown */
} PciLink;

typedef struct PciDevice {
    const Folder *files;
    const char *address;
    const char *class, *vendor; /* as sysfs writes them; empty if unknown */
    const char *model;          /* "10de:2330". NULL for PCI_OTHER, which virtual functions are too */
    PciKind kind;
    bool bridge, ethernet, nvswitch;
    bool passed_through; /* to a virtual machine */
    /* Its link leads towards the CPU, as a card's does. That of a root port, or of a switch's downstream
     * port, leads away. */
    bool faces_cpu;
    struct PciDevice *parent; /* NULL if that is not shown */
    guint children;
    /* The port at the other end of its link, unless that is hidden or, as in a virtual machine, made up. */
    const struct PciDevice *far_end;
    PciLink now, most;
    /* For a card, the most that it can get through the links above it. A link with both ends in sight counts
     * with what they allow, and any other with what it is. */
    PciLink path;
    guint cards[PCI_KIND_COUNT];  /* those at or behind it */
    const struct PciDevice *card; /* the one of those whose kind is highest, or NULL */
} PciDevice;

/* Of PciDevice, in the snapshot's pool and by address. NULL for a NULL snapshot. */
GPtrArray *pci_tree_read(const Snapshot *snapshot, bool virtual);

const char *pci_kind_name(PciKind kind);
const char *pci_id(Pool *pool, const char *vendor, const char *device); /* from sysfs's 0x10de and 0x2330 */

/* Whether DEVICE's link is a real one. An AMD card has bridges of its own, and only the link above them is.
 */
bool pci_has_link(const PciDevice *device);

/* The lesser speed and the lesser width, of those that are known. */
PciLink pci_link_least(PciLink one, PciLink other);
Figure pci_link_name(PciLink link); /* "32 GT/s x16" */

bool snapshot_is_of_vm(const Snapshot *snapshot);
