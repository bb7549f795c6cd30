/* The rules for the PCIe links between the CPUs and the GPUs, NICs and disks. */
#include "base/text.h"
#include "check/health/counters.h"
#include "check/health/pci-tree.h"
#include "node/machine.h"

#include <math.h>

enum {
    IDLE_SPEED = 5,    /* GT/s; a GPU with no work may slow its link to this or less */
    WORKING_STATE = 2, /* the slowest NVIDIA P-state that keeps the link fast */
    ALL_ONES = 63,     /* the width that a device which does not answer seems to have */
    FEW_ERRORS = 80,
    MANY_ERRORS = 1000,
    ACS_DIVERTS = 0x1 | 0x4 | 0x8, /* source validation, and the redirection of requests and completions */
};
#define ERRORS_PER_MINUTE 0.06 /* for each GT/s of each lane */
#define RESEAT                                                                                               \
    "reseat the card and any riser or cable on that link, and check the slot's settings in the BIOS"

/* The cards that are built for a narrower link than they report: the T4 and L40S, and those of Grace systems,
 * which reach their CPU by another way. */
static const struct {
    const char *model;
    double width;
} narrow_by_design[] = {
    { "10de:1eb8", 8 }, { "10de:26b9", 8 }, { "10de:2342", 1 },
    { "10de:2348", 1 }, { "10de:2941", 1 }, { "10de:2e12", 1 },
};

static bool is_narrow_by_design(const PciDevice *card, double width)
{
    for (size_t i = 0; i < G_N_ELEMENTS(narrow_by_design); i++)
        if (text_is(card->model, narrow_by_design[i].model) && width == narrow_by_design[i].width)
            return true;
    return false;
}

static bool carries_jobs(const PciDevice *device)
{
    return device->card && device->card->kind >= PCI_RDMA_NIC;
}

static bool is_asleep(const PciDevice *device)
{
    return g_str_has_prefix(folder_text(device->files, "power_state") ?: "", "D3");
}

static bool is_for_a_screen(const PciDevice *card)
{
    return g_str_has_prefix(card->class, "0x0300");
}

static bool are_alike(const PciDevice *card, const PciDevice *other)
{
    return other != card && other->kind == card->kind && text_is(other->model, card->model);
}

/* "GPU 0000:1b:00.0", or "bridge 0000:16:00.0, above GPU 0000:1b:00.0". */
static const char *label(const Inspection *inspection, const PciDevice *device)
{
    const PciDevice *card = device->card;
    if (!card || card == device)
        return pool_printf(inspection->now->pool, "%s %s", pci_device_noun(device), device->address);
    return pool_printf(inspection->now->pool, "bridge %s, above %s %s", device->address,
                       pci_kind_name(card->kind), card->address);
}

/* Whether the GPU CARD is working. Without persistence mode the query itself wakes a GPU, so its P-state then
 * says nothing. */
static bool is_awake(const Inspection *inspection, const PciDevice *card)
{
    const GpuDriver *driver = inspection->node->machine->driver;
    if (driver)
        EACH(const Gpu, gpu, driver->gpus) {
            g_autofree char *address = g_ascii_strdown(gpu->bus_id ?: "", -1);
            if (g_str_has_suffix(address, card->address))
                return gpu->values[GPU_UTILISATION] > 0.5 ||
                       (gpu->values[GPU_PERFORMANCE_STATE] <= WORKING_STATE &&
                        gpu->values[GPU_PERSISTENCE] == 1);
        }
    return false;
}

/* Whether DEVICE's link, whose state is NOW, may be slow only because the one GPU behind it is idle. */
static bool may_be_idle(const Inspection *inspection, const PciDevice *device, PciLink now)
{
    return device->card->kind == PCI_GPU && device->cards[PCI_GPU] == 1 && !device->cards[PCI_RDMA_NIC] &&
           now.speed <= IDLE_SPEED && !is_awake(inspection, device->card);
}

/* Whether at least half of the cards like CARD have a link that is better than NOW. */
static bool others_are_faster(const Inspection *inspection, const PciDevice *card, PciLink now)
{
    guint like = 0, better = 0;
    EACH(const PciDevice, other, inspection->pci)
        if (are_alike(card, other)) {
            like++;
            better += other->now.speed > now.speed || other->now.width > now.width;
        }
    return better > 0 && 2 * better >= like;
}

/* Returns true if the link's speed could not be judged because its GPU may be idle. */
static bool judge_link(const Inspection *inspection, const PciDevice *device)
{
    const PciDevice *card = device->card, *port = device->far_end;
    PciLink now = port ? pci_link_least(device->now, port->now) : device->now,
            most = port ? pci_link_least(device->most, port->most) : device->most;
    bool slow = now.speed < most.speed, narrow = now.width < most.width;
    if (!slow && !narrow)
        return false;
    bool idle = slow && may_be_idle(inspection, device, now);
    bool odd = others_are_faster(inspection, card,
                                 (PciLink){ slow && !idle ? now.speed : NAN, narrow ? now.width : NAN });
    narrow &= !(idle && is_for_a_screen(card)) && (odd || !is_narrow_by_design(card, now.width));
    if (idle && !narrow) {
        if (!others_are_faster(inspection, card, (PciLink){ now.speed, NAN }))
            return true;
        inspection_note(inspection, LAYER_PCIE, HEALTH_WARN,
                        "check it again under load; if it stays slow, " RESEAT,
                        "%s: the link runs at %s, where others like it are faster; it may only be idle",
                        label(inspection, device), pci_link_name(now).text);
    } else if (port && (slow || narrow)) {
        inspection_note(inspection, LAYER_PCIE, carries_jobs(device) || odd ? HEALTH_FAIL : HEALTH_WARN,
                        RESEAT, "%s: the link to %s runs at %s, though both ends can do %s",
                        label(inspection, device), port->address, pci_link_name(now).text,
                        pci_link_name(most).text);
    } else if (narrow || (slow && (odd || !inspection->virtual))) {
        inspection_note(inspection, LAYER_PCIE, odd && carries_jobs(device) ? HEALTH_FAIL : HEALTH_WARN,
                        "unless the slot allows no more, " RESEAT, "%s: the link runs at %s of %s%s",
                        label(inspection, device), pci_link_name(now).text, pci_link_name(most).text,
                        odd ? ", where others like it do better" : "");
    }
    return false;
}

/* A link may run as fast as its ends allow, and still be slower than that of another card of the same
 * model. */
static void judge_slot(const Inspection *inspection, const PciDevice *card)
{
    EACH(const PciDevice, other, inspection->pci)
        if (other->far_end && other->path.speed * other->path.width > card->path.speed * card->path.width &&
            are_alike(card, other)) {
            inspection_note(inspection, LAYER_PCIE, HEALTH_WARN,
                            "move it to a better slot, or check that slot's settings in the BIOS",
                            "%s: its path to the CPU allows %s, where that of %s allows %s",
                            label(inspection, card), pci_link_name(card->path).text, other->address,
                            pci_link_name(other->path).text);
            return;
        }
}

/* Whether DEVICE is the one to report its link. The functions of a card share one link, so only the first of
 * the most important kind does. */
static bool stands_for_link(const PciDevice *device)
{
    if (!device->card || !pci_has_link(device) || is_asleep(device) || is_asleep(device->card))
        return false;
    return !device->far_end || device->far_end->card == device->card;
}

static double error_total(const PciDevice *device, const char *file)
{
    const char *total = strstr(folder_text(device ? device->files : NULL, file) ?: "", "TOTAL_ERR_");
    const char *blank = total ? strchr(total, ' ') : NULL;
    return blank ? snapshot_leading_number(blank + 1) : NAN;
}

static void judge_corrected_errors(const Inspection *inspection, const PciDevice *device,
                                   const PciDevice *before)
{
    double total = error_total(device, "aer_dev_correctable");
    if (!(total > FEW_ERRORS))
        return;
    double rise = counter_rise(total, error_total(before, "aer_dev_correctable")),
           count = isnan(rise) ? total : rise,
           seconds = isnan(rise) ? snapshot_number(inspection->now, "/proc/uptime") : inspection->seconds;
    /* Where the link is not shown, the limit is that of 32 GT/s x16. */
    double capacity = device->most.speed > 0 ? device->most.speed * device->most.width : 512;
    if (count > FEW_ERRORS && seconds >= 0 && count > ERRORS_PER_MINUTE * capacity * seconds / 60)
        inspection_note(inspection, LAYER_PCIE, carries_jobs(device) ? HEALTH_FAIL : HEALTH_WARN, RESEAT,
                        "%s: %.0f corrected PCIe errors in %s, each of which costs a replay",
                        label(inspection, device), count, duration_rounded(seconds).text);
    else if (total >= MANY_ERRORS)
        inspection_note(inspection, LAYER_PCIE, HEALTH_WARN, "if they rise under load, " RESEAT,
                        "%s: %.0f corrected PCIe errors since the boot", label(inspection, device), total);
}

static void judge_errors(const Inspection *inspection, const PciDevice *device, const PciDevice *before)
{
    double fatal = error_total(device, "aer_dev_fatal"), lost = error_total(device, "aer_dev_nonfatal"),
           newly_lost = counter_rise(lost, error_total(before, "aer_dev_nonfatal"));
    if (fatal > 0)
        inspection_note(inspection, LAYER_PCIE, HEALTH_FAIL, RESEAT "; a reboot clears the count",
                        "%s: %.0f fatal PCIe error%s since the boot", label(inspection, device), fatal,
                        plural(fatal));
    if (newly_lost > 0)
        inspection_note(inspection, LAYER_PCIE, device->card ? HEALTH_FAIL : HEALTH_WARN, RESEAT,
                        "%s: %.0f uncorrected PCIe error%s since the earlier snapshot",
                        label(inspection, device), newly_lost, plural(newly_lost));
    else if (lost > 0) /* probing a healthy device can cause a few */
        inspection_note(
            inspection, LAYER_PCIE, lost > FEW_ERRORS && carries_jobs(device) ? HEALTH_FAIL : HEALTH_WARN,
            "if they rise under load, " RESEAT, "%s: %.0f uncorrected PCIe error%s since the boot",
            label(inspection, device), lost, plural(lost));
    judge_corrected_errors(inspection, device, before);
}

static guint count_peers(const PciDevice *device)
{
    return device->cards[PCI_GPU] + device->cards[PCI_RDMA_NIC];
}

/* ACS sends traffic between cards up through the CPU, which costs most between cards on one switch. It is not
 * reported in a virtual machine, or on a host that passes GPUs through to one, since both need it. */
static void judge_acs(const Inspection *inspection)
{
    guint gpus = 0, peers = 0, diverting = 0;
    bool denied = false, lends = false;
    const PciDevice *worst = NULL;
    Health health = HEALTH_PASS;
    EACH(const PciDevice, device, inspection->pci) {
        gpus += device->kind == PCI_GPU;
        peers += device->kind >= PCI_RDMA_NIC;
        lends |= device->passed_through && device->kind == PCI_GPU;
        /* A paste may leave out what is behind a bridge. */
        if (!device->bridge || !(count_peers(device) || (!inspection->now->whole && !device->children)))
            continue;
        SnapshotItem item = folder_item(device->files, KEY_ACS);
        const char *control = item.state == ITEM_READ ? strchr(item.text, ' ') : NULL;
        denied |= item.state == ITEM_DENIED;
        if (!control || !(g_ascii_strtoull(control, NULL, 16) & ACS_DIVERTS))
            continue;
        const PciDevice *above = device->parent;
        Health own =
            count_peers(device) && above && above->cards[PCI_GPU] && count_peers(above) > count_peers(device)
                ? HEALTH_FAIL
                : HEALTH_WARN;
        diverting++;
        worst = own > health ? device : worst;
        health = MAX(health, own);
    }
    if (inspection->virtual || lends || (inspection->now->whole && (gpus == 0 || peers < 2)))
        return;
    g_autofree char *more = g_strdup_printf(", and at %u more", diverting - 1);
    if (worst)
        inspection_note(inspection, LAYER_PCIE, health,
                        "unless it hosts virtual machines, turn ACS off in the BIOS, or after each boot with "
                        "'setpci -s BRIDGE ECAP_ACS+0x6.w=0000'",
                        "ACS is on at %s%s: it sends traffic between cards through the CPU",
                        label(inspection, worst), diverting > 1 ? more : "");
    else if (denied)
        inspection_note(inspection, LAYER_PCIE, HEALTH_UNKNOWN, NULL,
                        "whether ACS diverts traffic between cards, which only root can read");
}

/* A paste of some devices may show a bridge without the card whose limits would explain its link. */
static void judge_lone_port(const Inspection *inspection, const PciDevice *port)
{
    if (!port->faces_cpu && !port->children && !inspection->now->whole && port->now.speed > IDLE_SPEED &&
        (port->now.speed < port->most.speed || port->now.width < port->most.width))
        inspection_note(inspection, LAYER_PCIE, HEALTH_UNKNOWN, NULL,
                        "bridge %s runs at %s of %s, and the other end of its link is not shown",
                        port->address, pci_link_name(port->now).text, pci_link_name(port->most).text);
}

static void judge_changes(const Inspection *inspection)
{
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *all = pci_tree_read(inspection->before, inspection->virtual);
    EACH(PciDevice, before, all)
        g_hash_table_insert(earlier, (void *)before->address, before);
    EACH(const PciDevice, device, inspection->pci) {
        judge_errors(inspection, device, g_hash_table_lookup(earlier, device->address));
        g_hash_table_remove(earlier, device->address);
    }
    /* A cloud attaches and removes disks and plain NICs at will. */
    EACH(const PciDevice, before, all)
        if (before->kind >= (inspection->virtual ? PCI_RDMA_NIC : PCI_DISK) && inspection->now->whole &&
            g_hash_table_contains(earlier, before->address))
            inspection_note(inspection, LAYER_PCIE, HEALTH_FAIL, RESEAT,
                            "%s has left the bus since the earlier snapshot", label(inspection, before));
}

static void sum_up(const Inspection *inspection)
{
    g_autoptr(GString) cards = g_string_new(NULL);
    for (PciKind kind = PCI_GPU; kind > PCI_OTHER; kind--) {
        guint count = 0;
        PciLink least = { NAN, NAN };
        EACH(const PciDevice, card, inspection->pci)
            if (card->kind == kind && card->path.width > 0) {
                count++;
                least = pci_link_least(least, card->path);
            }
        if (count)
            g_string_append_printf(cards, "%s%u %s%s", cards->len ? ", " : "", count, pci_kind_name(kind),
                                   plural(count));
        if (count && kind == PCI_GPU)
            g_string_append_printf(cards, " (%s)", pci_link_name(least).text);
    }
    if (cards->len)
        inspection_note(inspection, LAYER_PCIE, HEALTH_PASS, NULL, "no link is degraded on the way to %s",
                        cards->str);
}

void health_judge_pcie(const Inspection *inspection)
{
    guint earlier = inspection->node->findings->len;
    bool idle = false, hidden = false;
    EACH(const PciDevice, device, inspection->pci) {
        if ((device->card || device->nvswitch) &&
            folder_number(device->files, "current_link_width") == ALL_ONES && !is_asleep(device))
            inspection_note(inspection, LAYER_PCIE, HEALTH_FAIL,
                            "power the node off and on; if it recurs, " RESEAT,
                            "%s is listed, but does not answer on the bus", label(inspection, device));
        else if (stands_for_link(device))
            idle |= judge_link(inspection, device);
        if (device->kind >= PCI_RDMA_NIC && device->far_end)
            judge_slot(inspection, device);
        hidden |= device->kind >= PCI_RDMA_NIC && (isnan(device->path.width) || is_asleep(device));
        judge_lone_port(inspection, device);
    }
    if (!inspection_found(inspection, earlier, HEALTH_WARN))
        sum_up(inspection);
    if (idle)
        inspection_note(inspection, LAYER_PCIE, HEALTH_UNKNOWN, NULL,
                        "the speed of an idle GPU's link, which drops to save power");
    if (hidden)
        inspection_note(inspection, LAYER_PCIE, HEALTH_UNKNOWN, NULL,
                        "the link of a GPU or an RDMA NIC is not shown");
    judge_changes(inspection);
    judge_acs(inspection);
}
