#include "check/health/traits.h"

#include "base/text.h"
#include "check/health/board.h"
#include "check/health/pci-tree.h"
#include "check/health/ports.h"

#include <math.h>

/* One DIMM of 48 is 2% of the memory, and kernels differ by up to a GiB in what they reserve. */
#define MEMORY_SLACK 0.015
#define LEAST_MEMORY_SLACK 0x1p30
#define SEVERAL 3
#define FIND_PART "look for it in the kernel log and the BMC's, and reseat or replace it"
#define CHECK_SLOTS "compare its cards' slots and its BIOS settings with those of its peers"

static const TraitRule
    memory = { "memory", ODD_IF_SHORT,
               "look for a DIMM that is missing or disabled, with 'dmidecode -t memory'" },
    disks = { "disks", ODD_IF_SHORT, FIND_PART, .cloud_varies = true, .absent_is_none = true },
    plain_nics = { "NICs", ODD_IF_SHORT, FIND_PART, .cloud_varies = true, .absent_is_none = true },
    rdma_nics = { "RDMA NICs", ODD_IF_SHORT, FIND_PART, .absent_is_none = true },
    rdma_ports = { "RDMA ports", ODD_IF_SHORT, "look for the NICs' driver in the kernel log",
                   .absent_is_none = true },
    portless_nics = { "NICs with no RDMA device", ODD_IF_WORSE, LOAD_RDMA_DRIVER },
    active_ports = { "active RDMA ports", ODD_IF_WORSE, CHECK_CABLE },
    rdma_rate = { "rate", ODD_IF_WORSE, CHECK_CABLE },
    ports_with_carrier = { "Ethernet ports with a carrier", ODD_IF_WORSE, CHECK_CABLE, .cloud_varies = true },
    ethernet_speed = { "speed", ODD_IF_WORSE, CHECK_CABLE },
    ethernet_mtu = { "MTU", ODD_IF_MINORITY, SET_MTU },
    pcie_path = { "PCIe path", ODD_IF_WORSE, CHECK_SLOTS },
    nvswitches = { "NVSwitches", ODD_IF_WORSE,
                   "power the node off and on; if one stays away, have the board repaired" },
    nvlinks = { "active NVLinks", ODD_IF_WORSE, SEE_LINKS },
    nvlink_speed = { "NVLink speed", ODD_IF_WORSE, SEE_LINKS },
    numa_placement = { "NUMA placement", ODD_IF_RARE, CHECK_SLOTS },
    pcie_placement = { "PCIe placement", ODD_IF_RARE, CHECK_SLOTS },
    gpudirect = { "GPUDirect RDMA", ODD_IF_WORSE,
                  "run 'modprobe nvidia_peermem', and have it loaded at each boot" },
    gpu_driver = { "GPU driver", ODD_IF_OLDER, "install the same driver on every node" },
    vbios = { "VBIOS", ODD_IF_OLDER, "have the vendor give every GPU the same firmware" },
    nic_firmware = { "NIC firmware", ODD_IF_OLDER, "give every such NIC the same firmware" },
    bios = { "BIOS", ODD_IF_OLDER, "give every node the same BIOS", .cloud_varies = true },
    kernel = { "kernel", ODD_NEVER, "boot every node with the same kernel" },
    microcode = { "microcode", ODD_NEVER, "give every node the same BIOS and microcode package" };

int trait_version_compare(const char *one, const char *other)
{
    static const char digits[] = "0123456789abcdefABCDEF";
    while (*one && *other) {
        size_t length = strspn(one, digits), other_length = strspn(other, digits);
        if (length != other_length)
            return length < other_length ? -1 : 1;
        length = MAX(length, 1);
        int order = g_ascii_strncasecmp(one, other, length);
        if (order)
            return order;
        one += length;
        other += length;
    }
    return (*one != '\0') - (*other != '\0');
}

typedef struct {
    const Inspection *inspection;
    Pool *pool;
    GArray *all;
} TraitList;

/* Adds TRAIT, copying its texts, which may belong to the snapshot. A trait with no text is unknown, and is
 * left out. */
static Trait *add(const TraitList *list, Trait trait)
{
    if (!trait.text || !*trait.text)
        return NULL;
    trait.of = trait.of ? pool_text(list->pool, trait.of) : "";
    trait.text = pool_text(list->pool, trait.text);
    trait.part = pool_text(list->pool, trait.part);
    g_array_append_val(list->all, trait);
    return &g_array_index(list->all, Trait, list->all->len - 1);
}

static Trait *find(const TraitList *list, const TraitRule *rule, const char *of)
{
    for (guint i = list->all->len; i-- > 0;) {
        Trait *trait = &g_array_index(list->all, Trait, i);
        if (trait->rule == rule && text_is(trait->of, of))
            return trait;
    }
    return NULL;
}

/* Finds or creates a trait that counts parts, and adds one if COUNTS is true. NAME is NULL for parts whose
 * names change at each boot. The result is valid only until the next trait is added. */
static Trait *count(const TraitList *list, const TraitRule *rule, const char *of, const char *name,
                    bool counts)
{
    Trait *trait =
        find(list, rule, of) ?: add(list, (Trait){ rule, of, .text = "0", .names = pool_array(list->pool) });
    if (!counts)
        return trait;
    trait->text = pool_printf(list->pool, "%d", (int)++trait->amount);
    if (name)
        g_ptr_array_add((GPtrArray *)trait->names, pool_text(list->pool, name));
    return trait;
}

/* Keeps only the smallest amount among the parts of one model. */
static void add_least(const TraitList *list, Trait trait)
{
    const Trait *known = find(list, trait.rule, trait.of);
    if (known && known->amount <= trait.amount)
        return;
    if (known)
        g_array_remove_index(list->all, (guint)(known - &g_array_index(list->all, Trait, 0)));
    add(list, trait);
}

/* Names and addresses differ between healthy nodes, so parts of one model are matched by rank: best with
 * best, and so on. */
static void add_ranked(const TraitList *list, Trait trait)
{
    for (guint i = 0; i < list->all->len; i++) {
        Trait *other = &g_array_index(list->all, Trait, i);
        if (other->rule != trait.rule || !text_is(other->of, trait.of))
            continue;
        if (other->amount >= trait.amount)
            trait.rank++;
        else
            other->rank++;
    }
    add(list, trait);
}

/* Keeps only the oldest version among the parts of one model. */
static void add_version(const TraitList *list, Trait trait)
{
    Trait *known = find(list, trait.rule, trait.of ?: "");
    if (!known) {
        add(list, trait);
    } else if (trait.text && *trait.text && trait_version_compare(trait.text, known->text) < 0) {
        known->text = pool_text(list->pool, trait.text);
        known->part = pool_text(list->pool, trait.part);
    }
}

/* Sorts TEXTS and counts the equal ones, as in "4 GPUs on node 0, 4 GPUs on node 1". */
static char *tally_texts(GPtrArray *texts)
{
    GString *out = g_string_new(NULL);
    guint same = 0;
    g_ptr_array_sort(texts, compare_texts);
    EACH(const char, text, texts) {
        same++;
        if (text_index + 1 < texts->len && text_is(text, texts->pdata[text_index + 1]))
            continue;
        g_string_append_printf(out, "%s%u %s", out->len ? ", " : "", same, text);
        same = 0;
    }
    return g_string_free(out, FALSE);
}

/* Only nodes with the same number of cards are compared, so that a missing card is not reported a second
 * time. */
static void add_placement(const TraitList *list)
{
    g_autoptr(GPtrArray) numa = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func(g_free);
    guint cards[PCI_KIND_COUNT] = { 0 }, rooted = 0;
    EACH(const PciDevice, device, list->inspection->pci) {
        guint gpus = device->cards[PCI_GPU], nics = device->cards[PCI_RDMA_NIC];
        cards[device->kind]++;
        if (!device->parent && device->bridge && gpus + nics > 0) {
            rooted += gpus + nics;
            g_ptr_array_add(
                roots, g_strdup_printf("with %u GPU%s and %u NIC%s", gpus, plural(gpus), nics, plural(nics)));
        }
        double node = device->kind >= PCI_RDMA_NIC ? folder_number(device->files, "numa_node") : NAN;
        if (node >= 0)
            g_ptr_array_add(
                numa, g_strdup_printf("%s on node %.0f", device->kind == PCI_GPU ? "GPUs" : "NICs", node));
    }
    guint all = cards[PCI_GPU] + cards[PCI_RDMA_NIC];
    g_autofree char *of = g_strdup_printf("%u GPUs and %u RDMA NICs", cards[PCI_GPU], cards[PCI_RDMA_NIC]);
    g_autofree char *by_node = tally_texts(numa), *by_root = tally_texts(roots);
    g_autofree char *ports = g_strconcat("root ports: ", by_root, NULL);
    /* A cloud gives a small instance whichever cards are free. */
    if (all < 2 || (list->inspection->virtual && cards[PCI_GPU] < WHOLE_BOARD))
        return;
    if (numa->len == all)
        add(list, (Trait){ &numa_placement, of, .text = by_node });
    if (rooted == all)
        add(list, (Trait){ &pcie_placement, of, .text = ports });
}

/* The amount is negative, since fewer are better. One or two plain Ethernet cards may have no RDMA device. */
static void count_portless(const TraitList *list, const PciDevice *card, bool portless)
{
    Trait *trait = find(list, &portless_nics, card->model)
                       ?: add(list, (Trait){ &portless_nics, card->model, .text = "0" });
    trait->amount -= portless;
    trait->text = pool_printf(list->pool, "%d", (int)-trait->amount);
    trait->optional = card->ethernet && -trait->amount < SEVERAL;
}

static void add_cards(const TraitList *list, MachineTraits *traits)
{
    GPtrArray *addresses = pool_array(list->pool);
    const PciDevice *gpu = NULL;
    EACH(const PciDevice, card, list->inspection->pci) {
        if (card->kind == PCI_GPU) {
            g_ptr_array_add(addresses, pool_text(list->pool, card->address));
            /* A card for the console is a display controller, whose class is the lowest. */
            gpu = !gpu || strcmp(card->class, gpu->class) > 0 ? card : gpu;
        }
        if (card->kind == PCI_NIC || card->kind == PCI_RDMA_NIC)
            count(list, card->kind == PCI_NIC ? &plain_nics : &rdma_nics, card->model, card->address, true);
        const RdmaPort *port = card->kind == PCI_RDMA_NIC
                                   ? rdma_port_on_card(list->inspection->rdma_ports, card->address)
                                   : NULL;
        if (card->kind == PCI_RDMA_NIC && !card->passed_through && traits->sees_devices)
            count_portless(list, card, !port);
        bool optional = list->inspection->virtual ||
                        (port ? rdma_port_is_for_management(port) : card->ethernet);
        double capacity = card->path.speed * card->path.width;
        if (card->kind >= PCI_RDMA_NIC && capacity > 0)
            add_ranked(list, (Trait){ &pcie_path, card->model, .text = pci_link_name(card->path).text,
                                      .amount = capacity, .optional = optional, .part = card->address });
    }
    traits->gpu_model = gpu ? pool_text(list->pool, gpu->model) : "";
    traits->gpu_addresses = addresses;
    traits->gpus = traits->sees_devices ? addresses->len : NAN;
    add_placement(list);
}

static void add_nvlinks(const TraitList *list, const MachineTraits *traits)
{
    const Inspection *inspection = list->inspection;
    /* The links of a virtual machine depend on which part of a board it was given. */
    if (inspection->virtual && !(traits->gpus >= WHOLE_BOARD))
        return;
    if (traits->sees_devices && *traits->gpu_model) {
        count(list, &nvswitches, traits->gpu_model, NULL, false);
        EACH(const PciDevice, device, inspection->pci)
            if (device->nvswitch)
                count(list, &nvswitches, traits->gpu_model, device->address, true);
    }
    const GpuDriver *driver = inspection->node->machine->driver;
    if (!driver)
        return;
    Pool *pool = inspection->now->pool;
    EACH(const Gpu, gpu, driver->gpus) {
        if (!gpu->name || gpu->values[GPU_MIG] == 1) /* MIG switches the links off */
            continue;
        double up = gpu->values[GPU_NVLINKS_UP], speed = gpu->values[GPU_NVLINK_SPEED];
        const char *part = pool_printf(pool, "GPU %d", gpu->index);
        if (up >= 0)
            add_least(list, (Trait){ &nvlinks, gpu->name, .text = pool_printf(pool, "%.0f", up), .amount = up,
                                     .optional = !gpu_is_module(gpu), .part = part });
        if (speed > 0)
            add_least(list, (Trait){ &nvlink_speed, gpu->name, .text = pool_printf(pool, "%g GB/s", speed),
                                     .amount = speed, .slack = NVLINK_SPEED_SLACK * speed, .part = part });
    }
}

/* Whether a node could have been ordered with just these ports of PORT's model active. That is so if they are
 * for management, if each card has one cable, or if all are up and their number is a power of two. */
static bool is_a_full_set(const RdmaPort *port)
{
    const LikePorts *like = port->like;
    if (like->active == like->count && !(like->count & (like->count - 1)))
        return true;
    return rdma_port_is_for_management(port) ||
           (like->count > like->cards && like->active == like->cards && like->active_cards == like->cards);
}

/* A port is compared both by rank and with the same port on other nodes. By rank alone, nodes that each had a
 * different slow port would agree. */
static void add_rate(const TraitList *list, const RdmaPort *port)
{
    Pool *pool = list->inspection->now->pool;
    Trait rate = { &rdma_rate,
                   port->model,
                   .text = pool_printf(pool, "%g Gb/s", port->rate),
                   .amount = port->rate,
                   .optional = port->software || rdma_port_is_for_management(port),
                   .part = port->label };
    add_ranked(list, rate);
    rate.of = pool_printf(pool, "%s %s", port->model, port->label);
    if (!rate.optional)
        add(list, rate);
}

static void add_ports(const TraitList *list)
{
    const Inspection *inspection = list->inspection;
    char text[32];
    EACH(const RdmaPort, port, inspection->rdma_ports) {
        if (port->virtual_function)
            continue;
        count(list, &rdma_ports, "", port->name, true);
        count(list, &active_ports, port->model, port->name, port->active)->optional = is_a_full_set(port);
        add_version(list, (Trait){ &nic_firmware, port->model, .text = folder_text(port->device, "fw_ver"),
                                   .part = port->label });
        if (port->active && port->rate > 0)
            add_rate(list, port);
    }
    EACH(const Interface, port, inspection->interfaces) {
        if (!port->wired)
            continue;
        const char *model = port->model ?: "", *mtu = folder_text(port->files, "mtu");
        count(list, &ports_with_carrier, model, port->name, port->carrier)->optional = true;
        g_snprintf(text, sizeof text, "%g Gb/s", port->speed);
        if (port->carrier && port->speed > 0)
            add_ranked(list, (Trait){ &ethernet_speed, model, .text = text, .amount = port->speed,
                                      .optional = true, .part = port->label });
        if (port->carrier && mtu)
            add_ranked(list, (Trait){ &ethernet_mtu, model, .text = mtu,
                                      .amount = snapshot_leading_number(mtu), .part = port->label });
    }
    GpuDirect way = gpudirect_read(inspection->now);
    if (way != GPUDIRECT_UNKNOWN && inspection->node->rdma_ports > 0)
        add(list, (Trait){ &gpudirect, .text = way == GPUDIRECT_NONE ? "off" : "on",
                           .amount = way != GPUDIRECT_NONE });
}

static void add_vbios(const TraitList *list, const GpuDriver *driver)
{
    if (driver)
        EACH(const Gpu, gpu, driver->gpus)
            add_version(list, (Trait){ &vbios, gpu->name, .text = gpu->vbios, .part = gpu->bus_id });
}

static void add_host(const TraitList *list)
{
    const Snapshot *now = list->inspection->now;
    const Node *node = list->inspection->node;
    if (node->memory > 0)
        add(list, (Trait){ &memory, .text = pool_printf(now->pool, "%.0f GiB", node->memory / 0x1p30),
                           .amount = node->memory,
                           .slack = fmax(MEMORY_SLACK * node->memory, LEAST_MEMORY_SLACK) });
    EACH(const Folder, disk, folders_in(now, "/sys/block"))
        count(list, &disks, "", NULL,
              folder_number(disk, "size") > 0 && folder_number(disk, "removable") != 1);
    add(list, (Trait){ &kernel, .text = snapshot_text(now, "/proc/sys/kernel/osrelease") });
    add(list, (Trait){ &bios, .text = snapshot_text(now, "/sys/class/dmi/id/bios_version") });
    add(list, (Trait){ &microcode, .text = snapshot_field(now, "/proc/cpuinfo", "microcode") });
    const GpuDriver *driver = node->machine->driver;
    add(list, (Trait){ &gpu_driver, .text = (driver ? driver->version : NULL)
                                                ?: snapshot_text(now, "/sys/module/nvidia/version")
                                                ?: snapshot_text(now, "/sys/module/amdgpu/version") });
    add_vbios(list, driver);
    add_vbios(list, node->machine->sysfs_driver);
}

static bool shows_all_devices(const Inspection *inspection)
{
    const GArray *items = inspection->now->items;
    for (guint i = 0; i < items->len; i++) {
        const SnapshotItem *item = &g_array_index(items, SnapshotItem, i);
        if (item->state == ITEM_TIMED_OUT && g_str_has_prefix(item->key, "/sys/"))
            return false;
    }
    return inspection->pci->len > 0 && !isnan(inspection->node->rdma_ports);
}

/* A paste gets no traits, since it does not say which model it is of. Nor does a snapshot that was cut short,
 * which would seem to lack parts. */
void health_keep_traits(const Inspection *inspection)
{
    const Snapshot *now = inspection->now;
    Pool *pool = inspection->pool;
    if (!now->whole)
        return;
    MachineTraits *traits = pool_alloc(pool, sizeof *traits);
    *traits = (MachineTraits){
        .product = pool_text(pool, snapshot_text(now, "/sys/class/dmi/id/product_name") ?: ""),
        .cpu_model = pool_text(pool, snapshot_field(now, "/proc/cpuinfo", "model name")
                                         ?: snapshot_field(now, "/proc/cpuinfo", "CPU part") ?: ""),
        .cpus = inspection->node->cpus,
        .virtual = inspection->virtual,
        .sees_devices = shows_all_devices(inspection),
        .all = pool_values(pool, sizeof(Trait)),
    };
    TraitList list = { inspection, pool, traits->all };
    add_host(&list);
    add_cards(&list, traits);
    add_nvlinks(&list, traits);
    add_ports(&list);
    inspection->node->machine->traits = traits;
}
