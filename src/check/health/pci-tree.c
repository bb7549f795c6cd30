#include "check/health/pci-tree.h"

#include "base/text.h"

#include <math.h>

#define MELLANOX "0x15b3"
#define NVIDIA "0x10de"
#define AMD_GRAPHICS "0x1002"
enum { MOST_LANES = 32 };

const char *pci_kind_name(PciKind kind)
{
    static const char *const names[] = { "device", "disk", "NIC", "RDMA NIC", "GPU" };
    return names[kind];
}

const char *pci_device_noun(const PciDevice *device)
{
    return device->bridge ? "bridge" : device->nvswitch ? "NVSwitch" : pci_kind_name(device->kind);
}

const char *pci_id(Pool *pool, const char *vendor, const char *device)
{
    return pool_printf(pool, "%s:%s", vendor + (g_str_has_prefix(vendor, "0x") ? 2 : 0),
                       device + (g_str_has_prefix(device, "0x") ? 2 : 0));
}

static PciKind kind_of(const PciDevice *device, GHashTable *rdma)
{
    const char *class = device->class;
    if (device->bridge || folder_text(device->files, "physfn@"))
        return PCI_OTHER;
    const GpuVendor *maker = gpu_vendor_of_device(device->vendor, class);
    if (maker)
        return text_is(device->address, maker->integrated_address) ? PCI_OTHER : PCI_GPU;
    if (g_hash_table_contains(rdma, device->address) || g_str_has_prefix(class, "0x0207") ||
        g_str_has_prefix(class, "0x0c06") || (device->ethernet && text_is(device->vendor, MELLANOX)))
        return PCI_RDMA_NIC;
    return device->ethernet ? PCI_NIC : g_str_has_prefix(class, "0x01") ? PCI_DISK : PCI_OTHER;
}

/* A device with no link of its own says 0 or 255 lanes, and one that does not answer says 63. */
static PciLink read_link(const Folder *files, const char *speed_file, const char *width_file)
{
    double speed = folder_number(files, speed_file), width = folder_number(files, width_file);
    if (width < 1 || width > MOST_LANES)
        return (PciLink){ NAN, NAN };
    return (PciLink){ speed > 0 ? speed : NAN, width };
}

static PciDevice *read_device(Pool *pool, const Folder *files, GHashTable *rdma)
{
    PciDevice *device = pool_alloc(pool, sizeof *device);
    *device = (PciDevice){
        .files = files,
        .address = files->name,
        .class = folder_text(files, "class") ?: "",
        .vendor = folder_text(files, "vendor") ?: "",
        .passed_through = text_is(folder_link(files, "driver@"), "vfio-pci"),
        .now = read_link(files, "current_link_speed", "current_link_width"),
        .most = read_link(files, "max_link_speed", "max_link_width"),
    };
    device->bridge = g_str_has_prefix(device->class, "0x0604");
    device->ethernet = g_str_has_prefix(device->class, "0x0200");
    device->nvswitch = g_str_has_prefix(device->class, "0x0680") && text_is(device->vendor, NVIDIA);
    device->kind = kind_of(device, rdma);
    if (device->kind != PCI_OTHER)
        device->model = pci_id(pool, device->vendor, folder_text(files, "device") ?: "");
    return device;
}

/* A path reads pciDOMAIN:BUS/ROOT_PORT/UPSTREAM_PORT/DOWNSTREAM_PORT/CARD, with a pair for each switch.
 * Behind Intel's VMD it starts again. A parent's path is shorter than its child's, so there can be no cycle.
 */
static void find_parent(PciDevice *device, GHashTable *by_address)
{
    const char *path = folder_text(device->files, "@") ?: "", *above = NULL, *own = NULL;
    int depth = 0;
    for (const char *part = path; (part = strchr(part, '/')); depth++) {
        above = own;
        own = ++part;
        if (strncmp(part, "pci", strlen("pci")) == 0)
            depth = -1;
    }
    device->faces_cpu = !device->bridge || depth % 2 == 0;
    if (!above || depth < 2)
        return;
    g_autofree char *address = g_strndup(above, (size_t)(own - above - 1));
    PciDevice *parent = g_hash_table_lookup(by_address, address);
    const char *parent_path = parent ? folder_text(parent->files, "@") : NULL;
    if (parent_path && strlen(parent_path) < strlen(path)) {
        device->parent = parent;
        parent->children++;
    }
}

static void follow_path(PciDevice *card)
{
    card->path = (PciLink){ NAN, NAN };
    for (PciDevice *hop = card; hop; hop = hop->parent) {
        hop->cards[card->kind]++;
        if (!hop->card || hop->card->kind < card->kind)
            hop->card = card;
        if (!pci_has_link(hop))
            continue;
        PciLink alone = { card->kind == PCI_GPU ? hop->most.speed : hop->now.speed, hop->now.width };
        card->path =
            pci_link_least(card->path, hop->far_end ? pci_link_least(hop->most, hop->far_end->most) : alone);
    }
}

GPtrArray *pci_tree_read(const Snapshot *snapshot, bool virtual)
{
    if (!snapshot)
        return NULL;
    Pool *pool = snapshot->pool;
    GPtrArray *devices = pool_array(pool);
    GHashTable *by_address = pool_text_table(pool), *rdma = pool_text_table(pool);
    EACH(const Folder, files, folders_in(snapshot, "/sys/class/infiniband"))
        g_hash_table_add(rdma, (void *)(folder_link(files, "device@") ?: ""));
    EACH(const Folder, files, folders_in(snapshot, PCI_DEVICES)) {
        PciDevice *device = read_device(pool, files, rdma);
        g_hash_table_insert(by_address, (void *)device->address, device);
        g_ptr_array_add(devices, device);
    }
    EACH(PciDevice, device, devices) {
        find_parent(device, by_address);
        if (!virtual && device->faces_cpu && device->parent && device->parent->most.width > 0)
            device->far_end = device->parent;
    }
    EACH(PciDevice, card, devices)
        if (card->kind != PCI_OTHER)
            follow_path(card);
    return devices;
}

PciLink pci_link_least(PciLink one, PciLink other)
{
    return (PciLink){ fmin(one.speed, other.speed), fmin(one.width, other.width) };
}

Figure pci_link_name(PciLink link)
{
    Figure name;
    if (link.speed > 0)
        g_snprintf(name.text, sizeof name.text, "%g GT/s x%d", link.speed, (int)fmax(link.width, 0));
    else
        g_snprintf(name.text, sizeof name.text, "x%d", (int)fmax(link.width, 0));
    return name;
}

bool pci_has_link(const PciDevice *device)
{
    return device->faces_cpu && device->now.width > 0 &&
           !(device->parent && text_is(device->parent->vendor, AMD_GRAPHICS));
}

/* Arm has no hypervisor flag, so there only the maker's name tells. Amazon also rents out bare metal. */
bool snapshot_is_of_vm(const Snapshot *snapshot)
{
    const char *flags = snapshot_field(snapshot, "/proc/cpuinfo", "flags"),
               *maker = snapshot_text(snapshot, "/sys/class/dmi/id/sys_vendor") ?: "",
               *product = snapshot_text(snapshot, "/sys/class/dmi/id/product_name") ?: "";
    if (flags)
        return strstr(flags, "hypervisor");
    return snapshot_text(snapshot, "/sys/hypervisor/type") || text_is(maker, "QEMU") ||
           (text_is(maker, "Amazon EC2") && !strstr(product, "metal")) ||
           text_is(product, "Google Compute Engine") || strstr(product, "Virtual Machine");
}
