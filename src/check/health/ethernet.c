/* The rules for wired Ethernet ports and their bonds. peers.c has those that compare nodes. */
#include "base/text.h"
#include "check/health/counters.h"
#include "check/health/ports.h"

#include <math.h>

static const CounterRule counters[] = {
    { "carrier_down_count", HEALTH_FAIL, 0, 10, 0, "the link flaps", CHECK_CABLE },
    { "statistics/rx_crc_errors", HEALTH_FAIL, 120, 1000, 0, "packets arrive damaged", CHECK_CABLE },
    { 0 },
};

/* On a machine with Wi-Fi, an unplugged cable is normal. */
static bool has_wifi(const Inspection *inspection)
{
    EACH(const Interface, interface, inspection->interfaces)
        if (folder_text(interface->files, "phy80211@"))
            return true;
    return false;
}

static const char *members_of(const Interface *bond)
{
    return bond ? folder_text(bond->files, "bonding/slaves") : NULL;
}

static void judge_bond(const Inspection *inspection, const Interface *bond, const Interface *before)
{
    g_auto(GStrv) members = g_strsplit(members_of(bond), " ", -1);
    g_auto(GStrv) earlier = g_strsplit(members_of(before) ?: "", " ", -1);
    for (char **name = members; *name && bond->enabled; name++) {
        const Interface *member = interface_named(inspection->interfaces, *name);
        if (member && member->no_carrier)
            inspection_note(inspection, LAYER_NETWORK, HEALTH_FAIL, CHECK_CABLE,
                            "%s has lost a member: %s has no carrier", bond->name, member->label);
    }
    for (char **name = earlier; *name; name++)
        if (**name && !g_strv_contains((const char *const *)members, *name))
            inspection_note(inspection, LAYER_NETWORK, HEALTH_FAIL, "look for its driver in the kernel log",
                            "%s has lost a member: %s has left it since the earlier snapshot", bond->name,
                            *name);
}

static bool is_bonded(const Inspection *inspection, const Interface *port)
{
    return members_of(interface_named(inspection->interfaces, port->master));
}

static void judge_port_without_carrier(const Inspection *inspection, const Interface *port,
                                       const Interface *before)
{
    bool just_now = before && before->carrier;
    bool used = folder_number(port->files, "carrier_up_count") > 0 ||
                folder_number(port->files, "statistics/rx_packets") > 0;
    if (!is_bonded(inspection, port) && (just_now || (used && port->enabled)))
        inspection_note(inspection, LAYER_NETWORK, has_wifi(inspection) ? HEALTH_WARN : HEALTH_FAIL,
                        "if it is not needed, set it down; otherwise " CHECK_CABLE,
                        "%s has lost its carrier%s", port->label,
                        just_now ? " since the earlier snapshot" : "");
}

/* Compares PORT with the node's other ports of the same model. They may serve different networks, so a
 * difference in speed fails only within one bond. */
static void judge_beside_like(const Inspection *inspection, const Interface *port)
{
    const Interface *faster = NULL, *other_mtu = NULL;
    double mtu = folder_number(port->files, "mtu");
    guint same_mtu = 0, different_mtu = 0;
    bool partner = false;
    EACH(const Interface, other, inspection->interfaces) {
        if (other == port || !other->wired || !other->carrier || !port->model ||
            !text_is(other->model, port->model))
            continue;
        if (other->speed > port->speed && !partner) {
            faster = other;
            partner = text_is(other->master, port->master) && is_bonded(inspection, port);
        }
        double theirs = folder_number(other->files, "mtu");
        same_mtu += theirs == mtu;
        if (islessgreater(theirs, mtu)) {
            other_mtu = other;
            different_mtu++;
        }
    }
    if (faster)
        inspection_note(inspection, LAYER_NETWORK, partner ? HEALTH_FAIL : HEALTH_WARN,
                        "unless its network is that slow, " CHECK_CABLE,
                        "%s runs at %g Gb/s, where %s, %s, runs at %g", port->label, port->speed,
                        faster->name, partner ? "in the same bond" : "which is like it", faster->speed);
    if (same_mtu == 0 && different_mtu >= 2)
        inspection_note(inspection, LAYER_NETWORK, HEALTH_WARN, SET_MTU,
                        "%s has an MTU of %.0f, where %s, which is like it, has %.0f", port->label, mtu,
                        other_mtu->name, folder_number(other_mtu->files, "mtu"));
}

static void judge_port_with_carrier(const Inspection *inspection, const Interface *port,
                                    const Interface *before)
{
    /* An emulated NIC may report any duplex or speed. */
    if (text_is(folder_text(port->files, "duplex"), "half") && !inspection->virtual)
        inspection_note(inspection, LAYER_NETWORK, HEALTH_FAIL,
                        "turn autonegotiation on at both ends, or replace the cable",
                        "%s runs at half duplex", port->label);
    if (before && port->speed < before->speed)
        inspection_note(inspection, LAYER_NETWORK, HEALTH_FAIL, CHECK_CABLE, "%s fell from %g to %g Gb/s",
                        port->label, before->speed, port->speed);
    else if (port->speed < 1 && !inspection->virtual)
        inspection_note(inspection, LAYER_NETWORK, HEALTH_WARN,
                        "unless its network is that slow, " CHECK_CABLE, "%s runs at only %g Mb/s",
                        port->label, 1000 * port->speed);
    judge_beside_like(inspection, port);
    counters_judge(inspection, LAYER_NETWORK, counters, port->label, port->files,
                   before ? before->files : NULL);
}

void health_judge_ethernet(const Inspection *inspection)
{
    const GPtrArray *earlier_interfaces = interfaces_read(inspection->before);
    guint earlier = inspection->node->findings->len, lit = 0;
    EACH(const Interface, interface, inspection->interfaces) {
        const Interface *before = interface_named(earlier_interfaces, interface->name);
        lit += interface->wired && interface->carrier;
        if (members_of(interface))
            judge_bond(inspection, interface, before);
        else if (interface->wired && interface->carrier)
            judge_port_with_carrier(inspection, interface, before);
        else if (interface->wired && interface->no_carrier)
            judge_port_without_carrier(inspection, interface, before);
    }
    if (lit && !inspection_found(inspection, earlier, HEALTH_FAIL))
        inspection_note(inspection, LAYER_NETWORK, HEALTH_PASS, NULL, "%u Ethernet port%s up", lit,
                        lit == 1 ? " is" : "s are");
}
