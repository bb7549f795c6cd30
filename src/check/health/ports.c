#include "check/health/ports.h"

#include "base/text.h"
#include "check/health/pci-tree.h"

#include <math.h>
#include <net/if.h>
#include <net/if_arp.h>

static const char *pci_address(const Folder *folder)
{
    const char *device = folder_link(folder, "device@");
    return device && g_pattern_match_simple("????*:??:??.?", device) ? device : NULL;
}

static const char *card_id(const Snapshot *snapshot, const char *address)
{
    const char *vendor = address ? snapshot_text(snapshot, PCI_DEVICES "/%s/vendor", address) : NULL,
               *device = vendor ? snapshot_text(snapshot, PCI_DEVICES "/%s/device", address) : NULL;
    return device ? pci_id(snapshot->pool, vendor, device) : NULL;
}

static Interface *read_interface(const Snapshot *snapshot, const Folder *files)
{
    const char *address = pci_address(files), *state = folder_text(files, "operstate");
    double flags = folder_number(files, "flags"), carrier = folder_number(files, "carrier"),
           megabits = folder_number(files, "speed");
    bool enabled = !(flags >= 0) || fmod(flags, 2) == IFF_UP;
    /* A device on USB is named as in 1-4:1.0. It is a dock, or the BMC's own link. */
    bool usb = g_pattern_match_simple("*-*:*.*", folder_link(files, "device@") ?: "");
    Interface *interface = pool_alloc(snapshot->pool, sizeof *interface);
    *interface = (Interface){
        .files = files,
        .name = files->name,
        .label = address ? pool_printf(snapshot->pool, "%s (%s)", files->name, address) : files->name,
        .model = card_id(snapshot, address) ?: folder_link(files, "device/driver@"),
        .master = folder_link(files, "master@"),
        .wired = folder_number(files, "type") != ARPHRD_INFINIBAND && !usb &&
                 !folder_text(files, "phy80211@") && !folder_text(files, "device/physfn@") &&
                 !folder_text(files, "bonding/slaves"),
        .enabled = enabled,
        .carrier = enabled && (carrier == 1 || (isnan(carrier) && text_is(state, "up"))),
        .no_carrier = !enabled || carrier == 0 || (isnan(carrier) && text_is(state, "down")),
        .speed = megabits > 0 && megabits < G_MAXINT32 ? megabits / 1000 : NAN,
    };
    return interface;
}

GPtrArray *interfaces_read(const Snapshot *snapshot)
{
    if (!snapshot)
        return NULL;
    GPtrArray *interfaces = pool_array(snapshot->pool);
    EACH(const Folder, files, folders_in(snapshot, INTERFACES))
        g_ptr_array_add(interfaces, read_interface(snapshot, files));
    return interfaces;
}

const Interface *interface_named(const GPtrArray *interfaces, const char *name)
{
    EACH(const Interface, interface, interfaces)
        if (text_is(interface->name, name))
            return interface;
    return NULL;
}

/* A port that is down has no address, and then does not name its interface. */
static const Interface *find_interface(const Snapshot *snapshot, const GPtrArray *interfaces,
                                       const RdmaPort *port, guint port_count)
{
    const char *name = folder_text(port->files, "gid_attrs/ndevs/0") ?: folder_text(port->device, "parent");
    const Interface *named = interface_named(interfaces, name);
    if (named)
        return named;
    const GPtrArray *own = folders_in(snapshot, RDMA_DEVICES "/%s/device/net", port->device->name);
    EACH(const Folder, files, own)
        if (text_is(files->name, name) || (own->len == 1 && port_count == 1))
            return read_interface(snapshot, files);
    return NULL;
}

static RdmaPort *read_port(const Snapshot *snapshot, const Folder *device, const Folder *files)
{
    Pool *pool = snapshot->pool;
    const char *address = pci_address(device), *layer = folder_text(files, "link_layer"),
               *type = folder_text(device, "hca_type"), *board = folder_text(device, "board_id");
    RdmaPort *port = pool_alloc(pool, sizeof *port);
    *port = (RdmaPort){
        .device = device,
        .files = files,
        .name = pool_printf(pool, "%s/%s", device->name, files->name),
        .label = pool_printf(pool, address ? "%s port %s (%s)" : "%s port %s%s", device->name, files->name,
                             address ?: ""),
        .card = address ? pool_printf(pool, "%.*s", (int)strlen(address) - 1, address) : device->name,
        .state = folder_number(files, "state"),
        .physical = folder_number(files, "phys_state"),
        .rate = folder_number(files, "rate"),
        .infiniband = text_is(layer, "InfiniBand"),
        .efa = text_is(folder_link(device, "device/driver@"), "efa") ||
               g_str_has_prefix(device->name, "efa") || folder_text(device, "hw_counters/no_completion_cmds"),
        .virtual_function = folder_text(device, "device/physfn@"),
        .software = folder_text(device, "parent"),
    };
    /* A bond has the rate of all its members together. */
    port->model = pool_printf(pool, "%s%s %s", board ?: type ?: card_id(snapshot, address) ?: "RDMA",
                              strstr(device->name, "bond") ? " bonded" : "",
                              port->efa ? "EFA" : layer ?: "RDMA");
    return port;
}

static void count_like(const GPtrArray *ports, Pool *pool)
{
    GHashTable *by_model = pool_text_table(pool), *cards = pool_text_table(pool),
               *active_cards = pool_text_table(pool);
    guint most_active = 0;
    EACH(RdmaPort, port, ports) {
        LikePorts *like = g_hash_table_lookup(by_model, port->model);
        if (!like)
            g_hash_table_insert(by_model, (void *)port->model, like = pool_alloc(pool, sizeof *like));
        port->like = like;
        if (port->virtual_function)
            continue;
        char *card = pool_printf(pool, "%s %s", port->card, port->model);
        like->count++;
        like->active += port->active;
        like->cards += g_hash_table_add(cards, card);
        like->active_cards += port->active && g_hash_table_add(active_cards, card);
        most_active = MAX(most_active, like->active);
    }
    EACH(const RdmaPort, port, ports)
        ((LikePorts *)port->like)->lesser = most_active > port->like->count;
}

bool rdma_port_is_for_management(const RdmaPort *port)
{
    return !port->infiniband && !port->efa && port->like->lesser;
}

const RdmaPort *rdma_port_on_card(const GPtrArray *ports, const char *address)
{
    EACH(const RdmaPort, port, ports)
        if (g_str_has_prefix(address, port->card))
            return port;
    return NULL;
}

GPtrArray *rdma_ports_read(const Snapshot *snapshot, const GPtrArray *interfaces)
{
    if (!snapshot)
        return NULL;
    GPtrArray *ports = pool_array(snapshot->pool);
    EACH(const Folder, device, folders_in(snapshot, RDMA_DEVICES)) {
        const GPtrArray *all = folders_in(snapshot, RDMA_DEVICES "/%s/ports", device->name);
        EACH(const Folder, files, all) {
            RdmaPort *port = read_port(snapshot, device, files);
            const Interface *interface = port->interface =
                find_interface(snapshot, interfaces, port, all->len);
            /* An EFA port always reports that it is active, so its interface's carrier decides. But it also
             * works with its interface set down, when there is no carrier. */
            bool cut = port->efa && interface && interface->enabled &&
                       (interface->no_carrier || text_is(folder_text(interface->files, "operstate"), "down"));
            port->active = port->state == PORT_ACTIVE && !cut &&
                           (port->physical == PHYSICAL_UP || !(port->physical >= PHYSICAL_POLLING));
            g_ptr_array_add(ports, port);
        }
    }
    count_like(ports, snapshot->pool);
    return ports;
}

GpuDirect gpudirect_read(const Snapshot *snapshot)
{
    if (snapshot_text(snapshot, "/sys/module/nvidia_peermem/version") ||
        snapshot_items(snapshot, "/sys/kernel/mm/memory_peers/nv")->len > 0)
        return GPUDIRECT_MODULE;
    const char *driver = snapshot_text(snapshot, "/proc/driver/nvidia/version"),
               *kernel = snapshot_text(snapshot, "/proc/sys/kernel/osrelease");
    if (!driver || !kernel)
        return GPUDIRECT_UNKNOWN;
    return strstr(driver, "Open Kernel Module") && strverscmp(kernel, "5.12") >= 0 ? GPUDIRECT_DMA_BUF
                                                                                   : GPUDIRECT_NONE;
}
