/* Finds a machine's GPUs in /sys and /dev, without asking a driver. It uses only libc, for the shim. */
#pragma once

#include "gpu/vendor.h"

#define PCI_DEVICES "/sys/bus/pci/devices"

/* A GPU on the PCI bus. A container sees all of its host's, whether or not it can use them. */
typedef struct {
    const GpuVendor *vendor;
    char address[16];
    char module[32]; /* the kernel driver that is bound to it; empty if none is */
    char barred[32]; /* a device file that it needs and that we cannot open; empty if there is none */
    bool integrated;
} GpuCard;

struct GpuBus {
    const char *root;
    bool hidden; /* as it may be in a sandbox */
    int count;
    GpuCard cards[GPUS_MOST]; /* by address */
};

/* ROOT is as for sysroot. */
void gpu_bus_read(GpuBus *bus, const char *root);

/* The maker of the device with that vendor ID and CLASS, as sysfs gives them, if it is a GPU; or NULL. */
const GpuVendor *gpu_vendor_of_device(const char *id, const char *class);

bool gpu_card_is_driven(const GpuCard *card);         /* by its maker's own compute driver */
bool gpu_card_is_passed_through(const GpuCard *card); /* set aside for virtual machines */

/* A `discover` for GPUs that are reached through the kernel's render nodes. */
int gpu_discover_render_nodes(const GpuVendor *vendor, const GpuBus *bus, GpuDevice *found);

/* Removes the integrated ones of COUNT, unless there are no others. Returns how many are left. */
int gpu_prefer_cards(GpuDevice *devices, int count);

/* How many of VENDOR's GPUs the machine shows in any way, usable or not, apart from integrated ones. */
int gpu_count_present(const GpuVendor *vendor, const GpuBus *bus);

/* Whether ID is a GPU's UUID, as against its number, and whether it names a part of a card. */
bool gpu_id_is_uuid(const char *id);
bool gpu_id_is_slice(const char *id);

/* One of the GPUs that a visibility variable leaves to a process. */
typedef struct {
    char id[64];   /* as the variable names it, or else its index */
    char uuid[64]; /* empty if unknown */
} VisibleGpu;

/* Fills VISIBLE with those of the COUNT DEVICES that LIST, the value of a visibility variable, names, or with
 * all of them if LIST is NULL. Returns how many, which is at most GPUS_MOST. As in CUDA, an entry that names
 * no GPU or repeats one ends the list. A negative COUNT means that the devices are unknown, and LIST is then
 * believed. */
int gpu_visible(const char *list, const GpuDevice *devices, int count, VisibleGpu *visible);

/* The one of VENDOR's more_visibility that is in force in this process, or NULL. */
const char *gpu_second_variable(const GpuVendor *vendor);

/* Narrows the COUNT GPUs in VISIBLE to those that gpu_second_variable allows, and returns how many are
 * left. */
int gpu_narrow_further(const GpuVendor *vendor, VisibleGpu *visible, int count);
