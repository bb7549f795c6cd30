#include "check/node-inventory.h"

#include "base/os/cpus.h"
#include "base/text.h"
#include "check/health/gpus.h"
#include "check/health/pci-tree.h"
#include "check/health/ports.h"
#include "check/health/tool-text.h"
#include "node/machine.h"

#include <math.h>

#define DMI "/sys/class/dmi/id/"
#define EDAC "/sys/devices/system/edac/mc"

enum { MOST_OF_A_NODE = 2000, LONGEST_FACT = 200 };

typedef struct {
    NodeInventory *inventory;
    Pool *pool;
    const Snapshot *snapshot;
} InventoryInput;

static void add(const InventoryInput *input, Part part)
{
    if (input->inventory->parts->len < MOST_OF_A_NODE && !node_inventory_in_place_of(input->inventory, &part))
        node_inventory_add(input->inventory, input->pool, part);
}

static void set_fact(const InventoryInput *input, const char **fact, const char *text)
{
    if (!*fact && text && *text)
        *fact = pool_keep(input->pool, text_excerpt(text, LONGEST_FACT), g_free);
}

static void read_host(const InventoryInput *input)
{
    const Snapshot *snapshot = input->snapshot;
    NodeInventory *inventory = input->inventory;
    const char *maker = snapshot_text(snapshot, DMI "sys_vendor"),
               *product = snapshot_text(snapshot, DMI "product_name"),
               *online = snapshot_text(snapshot, "/sys/devices/system/cpu/online");
    g_autofree char *os = text_field(snapshot_text(snapshot, "/etc/os-release"), "PRETTY_NAME", '=');
    set_fact(input, &inventory->product,
             maker && product ? pool_printf(snapshot->pool, "%s %s", maker, product) : product);
    set_fact(input, &inventory->serial, snapshot_text(snapshot, DMI "product_serial"));
    set_fact(input, &inventory->bios, snapshot_text(snapshot, DMI "bios_version"));
    set_fact(input, &inventory->os, os);
    set_fact(input, &inventory->kernel, snapshot_text(snapshot, "/proc/sys/kernel/osrelease"));
    set_fact(input, &inventory->cpu_model, snapshot_field(snapshot, "/proc/cpuinfo", "model name"));
    CpuSet set;
    if (isnan(inventory->cpus) && online && cpuset_parse(online, &set, NULL))
        inventory->cpus = cpuset_count(&set);
    if (isnan(inventory->memory))
        inventory->memory =
            1024 * snapshot_leading_number(snapshot_field(snapshot, "/proc/meminfo", "MemTotal"));
}

static void read_driver(const InventoryInput *input, const GpuDriver *driver)
{
    if (!driver)
        return;
    Pool *pool = input->snapshot->pool;
    set_fact(input, &input->inventory->gpu_driver, driver->version);
    EACH(const Gpu, gpu, driver->gpus) {
        /* Drivers pad the domain to eight digits, and write in capitals. */
        const char *address = gpu->bus_id ? pool_keep(pool, g_ascii_strdown(gpu->bus_id, -1), g_free) : NULL;
        if (address && strcspn(address, ":") == 8 && g_str_has_prefix(address, "0000"))
            address += 4;
        add(input,
            (Part){ PART_GPU, pool_printf(pool, "GPU %d", gpu->index), .model = gpu->name,
                    .firmware = gpu->vbios, .address = address, .uuid = gpu->uuid, .serial = gpu->serial });
    }
}

static void read_gpus(const InventoryInput *input)
{
    Pool *pool = input->snapshot->pool;
    Node *node = node_new(pool, NULL);
    node->findings = pool_array(pool);
    node->machine = pool_alloc(pool, sizeof *node->machine);
    health_read_gpus(node, pool, input->snapshot, NULL, &(HealthOptions){ 0 });
    health_read_sysfs_gpus(node->machine, pool, input->snapshot, NULL);
    read_driver(input, node->machine->driver);
    read_driver(input, node->machine->sysfs_driver);
    set_fact(input, &input->inventory->gpu_driver,
             snapshot_text(input->snapshot, "/sys/module/amdgpu/version"));
}

/* NULL for a device that is not on the PCI bus. */
static const char *pci_address(const char *name)
{
    return name && strchr(name, ':') && strchr(name, '.') ? name : NULL;
}

static void read_nics(const InventoryInput *input)
{
    const GPtrArray *interfaces = interfaces_read(input->snapshot);
    EACH(const RdmaPort, port, rdma_ports_read(input->snapshot, interfaces)) {
        const Folder *device = port->device;
        const char *type = folder_text(device, "hca_type"), *board = folder_text(device, "board_id");
        add(input, (Part){ PART_NIC, device->name, port->interface ? port->interface->name : NULL,
                           type && board ? pool_printf(input->snapshot->pool, "%s (%s)", type, board)
                                         : type ?: board,
                           folder_text(device, "fw_ver"), pci_address(folder_link(device, "device@")),
                           .serial = folder_text(device, "node_guid") });
    }
    EACH(const Interface, interface, interfaces)
        if (folder_link(interface->files, "device@"))
            add(input, (Part){ PART_NIC, interface->name, .model = interface->model,
                               .address = pci_address(folder_link(interface->files, "device@")) });
}

static void read_disks(const InventoryInput *input)
{
    const Snapshot *snapshot = input->snapshot;
    EACH(const Folder, disk, folders_in(snapshot, "/sys/block")) {
        const char *name = disk->name, *space = g_str_has_prefix(name, "nvme") ? strchr(name + 1, 'n') : NULL,
                   *controller =
                       space ? pool_printf(snapshot->pool, "%.*s", (int)(space - name), name) : NULL;
        add(input,
            (Part){
                PART_DISK, name, controller, folder_text(disk, "device/model"),
                controller ? snapshot_text(snapshot, "/sys/class/nvme/%s/firmware_rev", controller) : NULL,
                controller ? pci_address(snapshot_text(snapshot, "/sys/class/nvme/%s/address", controller))
                           : NULL,
                .serial = folder_text(disk, "device/serial") });
    }
    /* A controller that has died has no disk left. */
    EACH(const Folder, controller, folders_in(snapshot, "/sys/class/nvme"))
        add(input,
            (Part){ PART_DISK, controller->name, NULL, folder_text(controller, "model"),
                    folder_text(controller, "firmware_rev"), pci_address(folder_text(controller, "address")),
                    .serial = folder_text(controller, "serial") });
    EACH(const char, line, tool_text_lines(snapshot, snapshot_text(snapshot, "/proc/mdstat")))
        if (g_str_has_prefix(line, "md"))
            add(input,
                (Part){ PART_DISK, pool_printf(snapshot->pool, "%.*s", (int)strcspn(line, " "), line) });
}

/* Adds a part of KIND that is named by one FIELD of each line of the item KEY. */
static void read_column(const InventoryInput *input, PartKind kind, const char *key, const char *separators,
                        guint field)
{
    EACH(const char, line, tool_text_lines(input->snapshot, snapshot_text(input->snapshot, "%s", key))) {
        const GPtrArray *fields = tool_text_fields(input->snapshot, line, separators);
        if (fields->len > field + 1 && *line != '#' && *(const char *)fields->pdata[field] &&
            (kind != PART_MOUNT || *(const char *)fields->pdata[field] == '/'))
            add(input, (Part){ kind, fields->pdata[field] });
    }
}

/* The cards that no driver has described, and the bridges. */
static void read_bus(const InventoryInput *input)
{
    static const PartKind kinds[PCI_KIND_COUNT] = { PART_PCI, PART_DISK, PART_NIC, PART_NIC, PART_GPU };
    EACH(const PciDevice, device, pci_tree_read(input->snapshot, false)) {
        const char *noun = pci_device_noun(device);
        add(input,
            (Part){ kinds[device->kind], pool_printf(input->snapshot->pool, "%s %s", noun, device->address),
                    .model = device->model, .address = device->address });
    }
}

void node_inventory_read(NodeInventory *inventory, Pool *pool, const Snapshot *snapshot)
{
    const InventoryInput input = { inventory, pool, snapshot };
    read_host(&input);
    read_gpus(&input);
    read_nics(&input);
    read_disks(&input);
    read_bus(&input);
    EACH(const SnapshotItem, item, snapshot_items(snapshot, EDAC "/"))
        if (item->state == ITEM_READ && *item->text && g_str_has_suffix(item->key, "/dimm_label"))
            add(&input, (Part){ PART_DIMM, item->text });
    read_column(&input, PART_MOUNT, KEY_MOUNTS, " ", 4);
    read_column(&input, PART_MOUNT, KEY_FSTAB, " \t", 1);
    read_column(&input, PART_SENSOR, KEY_IPMI_SENSORS, "|", 0);
    read_column(&input, PART_SENSOR, KEY_IPMI_EVENTS, "|", 3);
}

/* A missing GPU is named by its address, since another GPU may have taken its number. */
void node_inventory_add_missing(NodeInventory *inventory, Pool *pool, const NodeInventory *sound)
{
    EACH(const Part, part, sound->parts) {
        if (part->kind != PART_NIC && !part->address)
            continue;
        Part *own = node_inventory_in_place_of(inventory, part);
        if (own && own->kind == PART_NIC && !own->alias &&
            !node_inventory_find(inventory, PART_NIC, part->name))
            own->alias = part->name; /* its driver has given it no name */
        if (own)
            continue;
        bool by_name = part->kind == PART_PCI ||
                       (part->kind == PART_NIC && !node_inventory_find(inventory, PART_NIC, part->name));
        g_autofree char *name = by_name ? g_strdup(part->name)
                                        : g_strdup_printf("%s %s",
                                                          part->kind == PART_GPU   ? "GPU"
                                                          : part->kind == PART_NIC ? "NIC"
                                                                                   : "disk",
                                                          part->address);
        node_inventory_add(inventory, pool,
                           (Part){ part->kind, name, .address = part->address, .missing = true });
    }
}
