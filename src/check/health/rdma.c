/* The rules for InfiniBand, RoCE and EFA ports. peers.c has those that compare nodes. */
#include "base/text.h"
#include "check/health/counters.h"
#include "check/health/pci-tree.h"
#include "check/health/ports.h"
#include "node/machine.h"

#include <math.h>

enum { NO_LID = 0xffff, SEVERAL = 3 };

#define CONGESTION "look for congestion and for flow control that is set wrongly, at both ends and between"

static const CounterRule port_counters[] = {
    { "counters/link_downed", HEALTH_FAIL, 0, 5, 255, "the link flaps", CHECK_CABLE },
    { "hw_counters/link_downed", HEALTH_FAIL, 0, 5, 0, "the link flaps", CHECK_CABLE },
    { "counters/symbol_error", HEALTH_FAIL, 120, 1000, 65535, "bits arrive damaged", CHECK_CABLE },
    { "counters/link_error_recovery", HEALTH_FAIL, 5 * 60, 100, 255, "the link retrains", CHECK_CABLE },
    { "counters/port_rcv_errors", HEALTH_FAIL, 10 * 3600, 1000, 65535, "packets arrive damaged",
      CHECK_CABLE },
    { "counters/local_link_integrity_errors", HEALTH_FAIL, 0, 1, 15, "the link is unsound", CHECK_CABLE },
    { "counters/excessive_buffer_overrun_errors", HEALTH_FAIL, 0, 1, 15, "its buffers overrun", CHECK_CABLE },
    { "hw_counters/rnr_nak_retry_err", HEALTH_FAIL, 0, 0, 0, "connections ran out of retries",
      "find the peer that stopped receiving, and test that pair again" },
    /* Other nodes' traffic can raise the counters below, so they only warn. */
    { "counters/port_xmit_discards", HEALTH_WARN, 100 * 3600, 0, 65535, "it drops packets", CONGESTION },
    { "hw_counters/roce_slow_restart", HEALTH_WARN, 10 * 3600, 0, 0, "it keeps slowing down", CONGESTION },
    { "hw_counters/local_ack_timeout_err", HEALTH_WARN, 3600, 0, 0, "packets go unanswered", CONGESTION },
    { "hw_counters/rx_drops", HEALTH_WARN, 0, 1, 0, "it drops packets", CONGESTION },
    { "hw_counters/retrans_timeout_events", HEALTH_WARN, 0, 1, 0, "packets go unanswered", CONGESTION },
    { 0 },
};

static const CounterRule device_counters[] = {
    { "hw_counters/no_completion_cmds", HEALTH_FAIL, 0, 1, 0, "its firmware left commands unanswered",
      "have the instance replaced" },
    { 0 },
};

/* RoCE has no link_downed that counts, and InfiniBand's may have stopped at its maximum. */
static const CounterRule interface_counters[] = {
    { "carrier_down_count", HEALTH_FAIL, 0, 0, 0, "the link flaps", CHECK_CABLE },
    { 0 },
};

static const RdmaPort *port_named(const GPtrArray *ports, const char *name)
{
    EACH(const RdmaPort, port, ports)
        if (text_is(port->name, name))
            return port;
    return NULL;
}

/* The evidence that a port which is down has been up, or NULL. */
static const char *sign_of_use(const RdmaPort *port, const RdmaPort *before)
{
    const Folder *files = port->files, *interface = port->interface ? port->interface->files : NULL;
    double lid = folder_number(files, "lid");
    if (before && before->active)
        return "it was active in the earlier snapshot";
    if (port->efa)
        return "an EFA device needs no cable";
    if (folder_number(files, "counters/link_downed") > 0 ||
        folder_number(files, "hw_counters/link_downed") > 0)
        return "link_downed shows that it has been up";
    if (folder_number(files, "counters/port_rcv_packets") > 0 ||
        folder_number(files, "counters/port_xmit_packets") > 0 ||
        folder_number(interface, "statistics/rx_packets") > 0)
        return "it has carried packets";
    if (port->infiniband && ((lid > 0 && lid != NO_LID) || folder_number(files, "sm_lid") > 0))
        return "a subnet manager has reached it before";
    if (folder_number(interface, "carrier_up_count") > 0)
        return "its interface has had a carrier";
    if (port->state >= PORT_INIT || port->physical == PHYSICAL_TRAINING ||
        port->physical == PHYSICAL_RECOVERING)
        return "it has a cable";
    return NULL;
}

/* "DOWN, Polling", from "1: DOWN" and "2: Polling". */
static char *describe_state(const RdmaPort *port)
{
    if (port->efa && port->state == PORT_ACTIVE && port->interface)
        return g_strdup_printf("%s has no carrier", port->interface->name);
    const char *state = folder_text(port->files, "state"), *physical = folder_text(port->files, "phys_state");
    return g_strconcat(state + strspn(state, "0123456789: "), physical ? ", " : NULL,
                       physical ? physical + strspn(physical, "0123456789: ") : NULL, NULL);
}

/* Whether a port that has never been up should have been, judging by the others of its model. A card's second
 * port often has no cable, and nor may an Ethernet card or two, but few people buy a card for a fabric and
 * leave it unused. */
static bool should_have_a_cable(const Inspection *inspection, const GPtrArray *ports, const RdmaPort *port)
{
    const LikePorts *like = port->like;
    bool card_is_used = false, infiniband_is_used = false;
    EACH(const RdmaPort, other, ports) {
        card_is_used |= other->active && text_is(other->card, port->card);
        infiniband_is_used |= other->active && other->infiniband;
    }
    if ((like->active >= SEVERAL && 2 * like->active > like->count) ||
        (port->infiniband && !infiniband_is_used))
        return true;
    /* A paste does not show which ports share a card. */
    return !card_is_used && !like->lesser &&
           (like->cards >= SEVERAL || (port->infiniband && inspection->now->whole));
}

static void judge_idle_port(const Inspection *inspection, const GPtrArray *ports, const RdmaPort *port,
                            const RdmaPort *before)
{
    if (isnan(port->state)) {
        SnapshotItem item = folder_item(port->files, "state");
        inspection_note(inspection, LAYER_RDMA,
                        item.state == ITEM_DENIED ? HEALTH_UNKNOWN : HEALTH_UNVERIFIED,
                        "look for its driver in the kernel log", "the state of %s cannot be read%s%s",
                        port->label, *item.text ? ": " : "", item.text);
        return;
    }
    g_autofree char *state = describe_state(port);
    const char *sign = sign_of_use(port, before);
    bool set_down = port->interface && !port->interface->enabled && !port->infiniband;
    if ((port->state == PORT_INIT || port->state == PORT_ARMED) && port->physical == PHYSICAL_UP) {
        inspection_note(
            inspection, LAYER_RDMA, HEALTH_FAIL,
            "start a subnet manager on that fabric, such as opensm, or see why it ignores the port",
            "%s has a link, but no subnet manager has made it active (%s)", port->label, state);
    } else if (sign) {
        /* Booting can bring every Ethernet port up for a moment, to look for a DHCP server. */
        bool spare = rdma_port_is_for_management(port) && (set_down || !port->interface) &&
                     !(before && before->active);
        inspection_note(inspection, LAYER_RDMA, spare ? HEALTH_WARN : HEALTH_FAIL,
                        set_down    ? "its interface is set down: bring it up with 'ip link set NAME up'"
                        : port->efa ? "restart the instance, and have it replaced if that does not help"
                                    : CHECK_CABLE,
                        "%s is down (%s), though %s", port->label, state, sign);
    } else if (should_have_a_cable(inspection, ports, port)) {
        guint up = port->like->active;
        g_autofree char *others = up ? g_strdup_printf("but %u like it %s active", up, up == 1 ? "is" : "are")
                                     : g_strdup("and none like it is active");
        inspection_note(inspection, LAYER_RDMA, HEALTH_WARN,
                        "if it should have a cable, " CHECK_CABLE "; require.rdma_ports makes this a failure",
                        "%s is down (%s) and shows no sign of ever having been up, %s", port->label, state,
                        others);
    }
}

/* Whether PORT is slower than BEST because it is on another fabric, with another subnet manager. That proves
 * nothing if every rail has its own, so the fast ports must all share one. */
static bool is_on_another_fabric(const GPtrArray *ports, const RdmaPort *port, const RdmaPort *best)
{
    double own = folder_number(port->files, "sm_lid"), theirs = folder_number(best->files, "sm_lid");
    guint agreeing = 0;
    EACH(const RdmaPort, other, ports) {
        if (!other->active || other->rate != best->rate || other->like != port->like)
            continue;
        if (folder_number(other->files, "sm_lid") != theirs)
            return false;
        agreeing++;
    }
    return own > 0 && own != theirs && agreeing > 1;
}

static void judge_rate(const Inspection *inspection, const GPtrArray *ports, const RdmaPort *port,
                       const RdmaPort *before)
{
    const char *text = folder_text(port->files, "rate") ?: "";
    const RdmaPort *best = port;
    EACH(const RdmaPort, other, ports)
        if (other->active && other->rate > best->rate && other->like == port->like)
            best = other;
    if (before && before->active && port->rate < before->rate)
        inspection_note(inspection, LAYER_RDMA, HEALTH_FAIL, CHECK_CABLE, "%s fell from %g to %g Gb/s",
                        port->label, before->rate, port->rate);
    else if (best != port && !port->software && !is_on_another_fabric(ports, port, best))
        inspection_note(inspection, LAYER_RDMA, HEALTH_WARN,
                        "unless it is on a slower fabric, as for storage, " CHECK_CABLE,
                        "%s runs at %g Gb/s, where %s, which is like it, runs at %g", port->label, port->rate,
                        best->device->name, best->rate);
    else if (port->infiniband && (strstr(text, "(1X") || strstr(text, "SDR")))
        inspection_note(inspection, LAYER_RDMA, HEALTH_WARN, CHECK_CABLE,
                        "%s runs at %s, which is what a bad link falls back to", port->label, text);
}

static void judge_counters(const Inspection *inspection, const RdmaPort *port, const RdmaPort *before)
{
    guint earlier = inspection->node->findings->len;
    counters_judge(inspection, LAYER_RDMA, port_counters, port->label, port->files,
                   before ? before->files : NULL);
    counters_judge(inspection, LAYER_RDMA, device_counters, port->label, port->device,
                   before ? before->device : NULL);
    if (!inspection_found(inspection, earlier, HEALTH_FAIL) && port->interface && before && before->interface)
        counters_judge(inspection, LAYER_RDMA, interface_counters, port->label, port->interface->files,
                       before->interface->files);
}

static void judge_firmware(const Inspection *inspection, const GPtrArray *ports, const RdmaPort *port)
{
    const char *own = folder_text(port->device, "fw_ver");
    EACH(const RdmaPort, other, ports) {
        const char *theirs = folder_text(other->device, "fw_ver");
        if (own && theirs && other->like == port->like && strverscmp(own, theirs) < 0) {
            inspection_note(inspection, LAYER_RDMA, HEALTH_WARN, "give like cards the same firmware",
                            "%s has firmware %s, where %s, which is like it, has %s", port->label, own,
                            other->device->name, theirs);
            return;
        }
    }
}

/* A card whose firmware does not start is on the bus, but has no port to be down. */
static void judge_undriven_cards(const Inspection *inspection)
{
    const GPtrArray *devices = inspection->now->whole ? inspection->pci : NULL;
    EACH(const PciDevice, card, devices) {
        if (card->kind != PCI_RDMA_NIC || folder_text(card->files, "driver@"))
            continue;
        bool odd = false;
        EACH(const PciDevice, other, devices)
            odd |= text_is(other->model, card->model) && !other->passed_through &&
                   folder_text(other->files, "driver@");
        inspection_note(inspection, LAYER_RDMA, odd ? HEALTH_FAIL : HEALTH_WARN,
                        "load its driver; the kernel log says why one refused a card",
                        "RDMA NIC %s is bound to no driver%s", card->address,
                        odd ? ", though others like it have one" : "");
    }
}

/* This only warns, because a container may have been given just some of the node's devices. */
static void judge_portless_cards(const Inspection *inspection)
{
    if (!inspection->now->whole)
        return;
    const GPtrArray *ports = inspection->rdma_ports;
    EACH(const PciDevice, card, inspection->pci) {
        if (card->kind != PCI_RDMA_NIC || card->passed_through || !folder_text(card->files, "driver@") ||
            rdma_port_on_card(ports, card->address))
            continue;
        bool odd = false;
        EACH(const PciDevice, other, inspection->pci)
            odd |= text_is(other->model, card->model) && rdma_port_on_card(ports, other->address);
        if (odd || !card->ethernet)
            inspection_note(inspection, LAYER_RDMA, HEALTH_WARN, LOAD_RDMA_DRIVER,
                            "RDMA NIC %s has its driver, but no RDMA device%s", card->address,
                            odd ? ", though others like it have one" : "");
    }
}

static void judge_gpudirect(const Inspection *inspection, const GPtrArray *ports)
{
    bool needed = false;
    EACH(const RdmaPort, port, ports)
        needed |= port->active && !port->software && !port->efa; /* EFA's driver has its own way */
    if (!needed || !inspection->now->whole || inspection->node->gpus.vendor != gpu_vendor_named("nvidia"))
        return;
    static const struct {
        Health health;
        const char *message, *hint;
    } findings[] = {
        [GPUDIRECT_UNKNOWN] = { HEALTH_UNKNOWN, "whether GPUDirect RDMA is possible is not shown" },
        [GPUDIRECT_NONE] = { HEALTH_WARN,
                             "GPUDirect RDMA is off: nvidia_peermem is not loaded, and DMA-BUF needs "
                             "NVIDIA's "
                             "open driver and Linux 5.12",
                             "run 'modprobe nvidia_peermem', or traffic between GPUs goes through host "
                             "memory" },
        [GPUDIRECT_DMA_BUF] = { HEALTH_PASS, "GPUDirect RDMA can use DMA-BUF" },
        [GPUDIRECT_MODULE] = { HEALTH_PASS, "GPUDirect RDMA has its kernel module" },
    };
    GpuDirect way = gpudirect_read(inspection->now);
    inspection_note(inspection, LAYER_RDMA, findings[way].health, findings[way].hint, "%s",
                    findings[way].message);
}

/* This only reads the limit. check/rules/machine.c judges it, because the checks before a run need that rule
 * too, and have no snapshot. */
static void read_locked_memory(const Inspection *inspection)
{
    const char *title = "Max locked memory";
    const char *line = strstr(snapshot_text(inspection->now, "/proc/self/limits") ?: "", title);
    MachineDetails *machine = inspection->node->machine;
    if (!line)
        return;
    line += strlen(title);
    machine->rdma = true;
    machine->locked_memory = snapshot_leading_number(line + strspn(line, " \t")); /* NaN if unlimited */
}

/* An Ethernet card may well be unused. InfiniBand in a paste is unverified, since a paste has no counters to
 * show whether the port was ever up. */
static void note_none_active(const Inspection *inspection, const GPtrArray *ports)
{
    bool doubtful = false;
    EACH(const RdmaPort, port, ports)
        doubtful |= port->infiniband && !inspection->now->whole;
    inspection_note(inspection, LAYER_RDMA, doubtful ? HEALTH_UNVERIFIED : HEALTH_UNKNOWN,
                    doubtful ? "if the node is not meant to use InfiniBand, take that listing out of the file"
                             : NULL,
                    "no port is active, of %u", ports->len);
}

static void sum_up(const Inspection *inspection, const GPtrArray *ports, guint active)
{
    if (!active) {
        note_none_active(inspection, ports);
        return;
    }
    g_autoptr(GString) rates = g_string_new(NULL);
    for (double above = INFINITY;;) {
        double rate = 0;
        guint count = 0;
        EACH(const RdmaPort, port, ports)
            if (port->active && port->rate < above && port->rate >= rate) {
                count = port->rate > rate ? 1 : count + 1;
                rate = port->rate;
            }
        if (count == 0)
            break;
        g_string_append_printf(rates, "%s%u at %g Gb/s", rates->len ? ", " : ": ", count, above = rate);
    }
    inspection_note(inspection, LAYER_RDMA, HEALTH_PASS, NULL, "%u of %u port%s %s active%s", active,
                    ports->len, plural(ports->len), active == 1 ? "is" : "are", rates->str);
}

/* Virtual functions come and go with the pods or guests that use them. They count only where a container sees
 * nothing else, and then only if they are active. */
static GPtrArray *ports_to_judge(const Inspection *inspection)
{
    GPtrArray *physical = pool_array(inspection->now->pool), *lent = pool_array(inspection->now->pool);
    EACH(RdmaPort, port, inspection->rdma_ports)
        if (!port->virtual_function || port->active)
            g_ptr_array_add(port->virtual_function ? lent : physical, port);
    return physical->len ? physical : lent;
}

void health_judge_rdma(const Inspection *inspection)
{
    if (snapshot_item(inspection->now, RDMA_DEVICES).state == ITEM_DENIED) {
        inspection_note(inspection, LAYER_RDMA, HEALTH_UNKNOWN, NULL, RDMA_DEVICES " cannot be read");
        return;
    }
    const GPtrArray *ports = ports_to_judge(inspection),
                    *earlier_ports = rdma_ports_read(inspection->before, interfaces_read(inspection->before));
    guint earlier = inspection->node->findings->len, active = 0;
    bool of_one_node = true;
    EACH(const RdmaPort, port, ports) {
        const RdmaPort *before = port_named(earlier_ports, port->name);
        active += port->active;
        of_one_node &= !strstr(port->name, REPEAT_MARK);
        if (port->active) {
            judge_rate(inspection, ports, port, before);
            judge_counters(inspection, port, before);
        } else {
            judge_idle_port(inspection, ports, port, before);
        }
        judge_firmware(inspection, ports, port);
    }
    EACH(const RdmaPort, before, earlier_ports)
        if (inspection->now->whole && !before->virtual_function && !port_named(ports, before->name))
            inspection_note(inspection, LAYER_RDMA, HEALTH_FAIL, "look for its driver in the kernel log",
                            "%s has disappeared since the earlier snapshot", before->label);
    judge_undriven_cards(inspection);
    judge_portless_cards(inspection);
    if (ports->len && !inspection_found(inspection, earlier, HEALTH_UNVERIFIED))
        sum_up(inspection, ports, active);
    judge_gpudirect(inspection, ports);
    if (active)
        read_locked_memory(inspection);
    if (inspection->now->whole || (ports->len && of_one_node))
        inspection->node->rdma_ports = active;
}
