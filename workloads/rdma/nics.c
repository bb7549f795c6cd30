#include "workloads/rdma/nics.h"

#include "base/data/json-struct.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "workloads/common/pci.h"
#include "workloads/rdma/addresses.h"
#include "workloads/rdma/vpd.h"

#include <fcntl.h>

/* The numbers that a port's `state` and `phys_state`, and a device's `node_type`, start with. */
enum { PORT_ACTIVE = 4, PHYSICAL_POLLING = 2, PHYSICAL_UP = 5, NODE_IWARP = 4 };
enum { MOST_VPD = 4096, WATCH_US = 100000 };

static const char *value_in(Pool *pool, const char *dir, const char *file)
{
    return pool_keep(pool, file_value("%s/%s", dir, file), g_free);
}

/* The number that the file starts with, or -1. */
static double number_in(const char *dir, const char *file)
{
    g_autofree char *text = file_value("%s/%s", dir, file);
    return text && g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : -1;
}

/* The last part of a link's target, or NULL. */
static const char *link_in(Pool *pool, const char *dir, const char *file)
{
    g_autofree char *target = g_file_read_link(pool_printf(pool, "%s/%s", dir, file), NULL);
    return target ? pool_keep(pool, g_path_get_basename(target), g_free) : NULL;
}

static GPtrArray *names_in(Pool *pool, const char *dir, const char *folder)
{
    GPtrArray *names = pool_array(pool);
    g_autoptr(GDir) listing = g_dir_open(pool_printf(pool, "%s/%s", dir, folder), 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(names, pool_text(pool, name));
    return names;
}

static const char *read_serial(Pool *pool, const char *dir)
{
    unsigned char vpd[MOST_VPD];
    auto_fd int fd = open(pool_printf(pool, "%s/device/vpd", dir), O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, vpd, sizeof vpd);
    const char *serial = size > 0 ? pool_keep(pool, vpd_value(vpd, (size_t)size, "SN"), g_free) : NULL,
               *guid = value_in(pool, dir, "node_guid");
    return serial ?: guid && guid[strspn(guid, "0:")] ? guid : NULL;
}

/* In a container /sys shows all the host's devices, whichever of them it was given. */
static void check_access(Nic *nic, Pool *pool)
{
    const char *verbs = pool_printf(pool, "%s/sys/class/infiniband_verbs", sysroot());
    EACH(const char, name, names_in(pool, verbs, ".")) {
        if (!text_is(value_in(pool, verbs, pool_printf(pool, "%s/ibdev", name)), nic->device))
            continue;
        const char *path = pool_printf(pool, "%s/dev/infiniband/%s", sysroot(), name);
        auto_fd int fd = open(path, O_RDWR | O_CLOEXEC);
        /* Any other error is the device's own, and its test will show it. */
        if (fd < 0 && (errno == ENOENT || errno == EACCES || errno == EPERM)) {
            nic->left_out =
                pool_printf(pool, "/dev/infiniband/%s cannot be opened: %s", name, g_strerror(errno));
            nic->remedy = GIVE_DEVICES;
        }
    }
}

/* A bond's rate is that of all its members together, but a switch may send everything through one. */
static int bond_members(Pool *pool, const Nic *nic, const char *interface)
{
    const char *members = interface ? value_in(pool, pool_printf(pool, "%s/sys/class/net", sysroot()),
                                               pool_printf(pool, "%s/bonding/slaves", interface))
                                    : NULL;
    g_auto(GStrv) names = g_strsplit(members ?: "", " ", -1);
    return (int)g_strv_length(names) ?: strstr(nic->device, "bond") ? 2 : 1;
}

static Nic *read_port(Pool *pool, const char *dir, const char *device, const char *port, bool only_port)
{
    const char *files = pool_printf(pool, "%s/ports/%s", dir, port), *address = link_in(pool, dir, "device"),
               *driver = link_in(pool, dir, "device/driver"), *guid = value_in(pool, dir, "sys_image_guid");
    bool efa = text_is(driver, "efa") || g_str_has_prefix(device, "efa");
    address = address && g_pattern_match_simple("????*:??:??.?", address) ? address : NULL;
    Nic *nic = pool_alloc(pool, sizeof *nic);
    *nic = (Nic){
        .name = only_port ? device : pool_printf(pool, "%s/%s", device, port),
        .device = device,
        .port = (int)g_ascii_strtoll(port, NULL, 10),
        .address = address,
        .card = guid && guid[strspn(guid, "0:")] ? guid
                : address ? pool_printf(pool, "%.*s", (int)strlen(address) - 1, address)
                          : device,
        .serial = read_serial(pool, dir),
        .layer = efa                                                        ? LAYER_EFA
                 : text_is(value_in(pool, files, "link_layer"), "Ethernet") ? LAYER_ETHERNET
                                                                            : LAYER_INFINIBAND,
        .numa_node = (int)number_in(dir, "device/numa_node"),
        .virtual_function = link_in(pool, dir, "device/physfn"),
        .software = value_in(pool, dir, "parent") || g_str_has_prefix(device, "rxe") ||
                    text_is(driver, "hfi1") || text_is(driver, "ib_qib"),
    };
    int members = bond_members(pool, nic, addresses_read(nic, files, pool));
    nic->bond = members > 1;
    nic->model = pool_printf(pool, "%s%s %s",
                             value_in(pool, dir, "board_id") ?: value_in(pool, dir, "hca_type") ?: "RDMA",
                             nic->bond ? " bonded" : "", nic->layer);
    /* EFA's rate is shared between an instance's devices, and one thread's sends do not fill it. */
    if (!nic->software && !efa) {
        double rate = MAX(number_in(files, "rate"), 0) / members,
               bus = address ? 8 * pci_path_gigabytes(address) : 0;
        nic->link = bus > 0 ? MIN(rate, bus) : rate;
    }
    double physical = number_in(files, "phys_state");
    if (number_in(files, "state") != PORT_ACTIVE ||
        (physical >= PHYSICAL_POLLING && physical != PHYSICAL_UP)) {
        nic->left_out = "it is not active";
        nic->remedy = NULL;
    } else if (number_in(dir, "node_type") == NODE_IWARP) {
        nic->left_out = "iWARP is not covered";
    } else {
        check_access(nic, pool);
    }
    return nic;
}

static int compare_places(const void *a, const void *b)
{
    const Nic *one = *(const Nic *const *)a, *other = *(const Nic *const *)b;
    return g_strcmp0(one->address, other->address) ?: strverscmp(one->name, other->name);
}

/* A host that has made virtual functions for its pods shows them all, beside the port that carries them. */
static void leave_out_virtual_functions(const GPtrArray *nics, const char *devices, Pool *pool)
{
    EACH(Nic, nic, nics) {
        const char *parent = link_in(pool, devices, pool_printf(pool, "%s/device/physfn", nic->device));
        EACH(const Nic, other, nics)
            if (parent && !nic->left_out && !other->left_out && text_is(other->address, parent))
                nic->left_out = pool_printf(pool, "it is a virtual function of %s", other->name);
    }
}

/* The counters are in words of four bytes. */
static void watch_traffic(const GPtrArray *nics, const char *devices, Pool *pool)
{
    static const char *const counters[] = { "port_xmit_data", "port_rcv_data" };
    double(*first)[2] = pool_alloc(pool, sizeof *first * (nics->len + 1)), start = clock_now();
    bool any = false;
    for (int look = 0; look < 2; look++) {
        g_usleep(any ? WATCH_US : 0);
        EACH(Nic, nic, nics)
            for (int i = 0; i < 2 && !nic->left_out; i++) {
                double words = number_in(devices, pool_printf(pool, "%s/ports/%d/counters/%s", nic->device,
                                                              nic->port, counters[i]));
                any |= words >= 0;
                if (look == 0)
                    first[nic_index][i] = words;
                else if (first[nic_index][i] >= 0)
                    nic->traffic =
                        MAX(nic->traffic, (words - first[nic_index][i]) * 32e-9 / (clock_now() - start));
            }
    }
}

GPtrArray *nics_read(Pool *pool)
{
    const char *devices = pool_printf(pool, "%s/sys/class/infiniband", sysroot());
    GPtrArray *nics = pool_array(pool);
    EACH(const char, device, names_in(pool, devices, ".")) {
        const char *dir = pool_printf(pool, "%s/%s", devices, device);
        const GPtrArray *ports = names_in(pool, dir, "ports");
        EACH(const char, port, ports)
            g_ptr_array_add(nics, read_port(pool, dir, device, port, ports->len == 1));
    }
    g_ptr_array_sort(nics, compare_places);
    leave_out_virtual_functions(nics, devices, pool);
    watch_traffic(nics, devices, pool);
    return nics;
}

#define KEY(member, type)                                                                                    \
    {                                                                                                        \
#member, &json_as_##type, offsetof(Nic, member)                                                      \
    }

static const JsonKey nic_keys[] = {
    KEY(name, text),      KEY(device, text),     KEY(port, count),      KEY(address, text),
    KEY(card, text),      KEY(serial, text),     KEY(model, text),      KEY(layer, text),
    KEY(subnet, text),    KEY(numa_node, count), KEY(gid_index, count), KEY(pkey_index, count),
    KEY(link, double),    KEY(software, flag),   KEY(bond, flag),       KEY(unaddressed, flag),
    KEY(secondary, flag), KEY(left_out, text),   KEY(remedy, text),     { 0 },
};

json_t *nics_to_json(const GPtrArray *nics)
{
    json_t *list = json_array();
    EACH(const Nic, nic, nics)
        json_array_append_new(list, json_struct_write(nic_keys, nic, NULL));
    return list;
}

GPtrArray *nics_from_json(const json_t *list, Pool *pool)
{
    GPtrArray *nics = pool_array(pool);
    EACH_JSON(object, list) {
        Nic *nic = pool_alloc(pool, sizeof *nic);
        json_decref(json_struct_read(nic_keys, nic, object));
        if (!nic->name || !nic->device || !nic->model || !nic->layer || !(nic->link >= 0))
            return NULL;
        g_ptr_array_add(nics, nic);
    }
    return json_is_array(list) ? nics : NULL;
}
