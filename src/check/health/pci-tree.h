/* A node's PCI devices and the links between them, as its snapshot shows them. */
#pragma once

#include "base/quantity.h"
#include "check/health/folder.h"
#include "gpu/devices.h"

/* In order of how much a job's speed depends on the device. */
typedef enum { PCI_OTHER, PCI_DISK, PCI_NIC, PCI_RDMA_NIC, PCI_GPU, PCI_KIND_COUNT } PciKind;

typedef struct {
    double speed, width; /* in GT/s and lanes; NaN if unknown */
} PciLink;

typedef struct PciDevice {
    const Folder *files;
    const char *address;
    const char *class, *vendor; /* as sysfs writes them; empty if unknown */
    /* Such as "10de:2330". NULL for PCI_OTHER, which includes virtual functions. */
    const char *model;
    PciKind kind;
    bool bridge, ethernet, nvswitch;
    bool passed_through; /* to a virtual machine */
    /* Its link leads towards the CPU, as a card's does. That of a root port, or of a switch's downstream
     * port, leads away. */
    bool faces_cpu;
    struct PciDevice *parent; /* NULL if that is not shown */
    guint children;
    /* The port at the other end of its link, or NULL if that is hidden or, as in a virtual machine,
     * emulated. */
    const struct PciDevice *far_end;
    PciLink now, most;
    /* For a card, the narrowest and slowest link on its way to the CPU. A link counts with its maximum if
     * both ends are visible, and otherwise with its current state. */
    PciLink path;
    guint cards[PCI_KIND_COUNT];  /* the number of cards of each kind at or behind it */
    const struct PciDevice *card; /* the one of those cards with the highest kind, or NULL */
} PciDevice;

/* Returns an array of PciDevice, sorted by address, in the snapshot's pool. Returns NULL for a NULL
 * snapshot. */
GPtrArray *pci_tree_read(const Snapshot *snapshot, bool virtual);

const char *pci_kind_name(PciKind kind);
const char *pci_device_noun(const PciDevice *device); /* its kind's name, or "bridge" or "NVSwitch" */
const char *pci_id(Pool *pool, const char *vendor, const char *device); /* from sysfs's 0x10de and 0x2330 */

/* Whether DEVICE has a physical link. An AMD card contains bridges of its own, and only the link above them
 * is physical. */
bool pci_has_link(const PciDevice *device);

/* The lesser speed and the lesser width, of those that are known. */
PciLink pci_link_least(PciLink one, PciLink other);
Figure pci_link_name(PciLink link); /* "32 GT/s x16" */

bool snapshot_is_of_vm(const Snapshot *snapshot);
