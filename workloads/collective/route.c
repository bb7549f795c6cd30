#include "workloads/collective/route.h"

#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "workloads/collective/capture.h"
#include "workloads/collective/watch.h"

#include <math.h>

#define NODE(routes, i) (&g_array_index(routes, Route, i))

enum { FULL_NODE = 8 /* GPUs */, MANY_PORTS = 4, PORT_ACTIVE = 4 };

/* NCCL plans for a little less than a link's own rate: 48 GB/s on one of 400 Gb/s, and at times 45. */
#define PLANNED_SHARE 0.9

static double leading_number(const char *port, const char *file)
{
    g_autofree char *text = file_value("%s/%s", port, file);
    return text ? g_ascii_strtod(text, NULL) : 0;
}

/* PORT is a folder of the device called NAME. A container may see more ports than it has been given. */
static void look_at_port(Route *route, const char *port, const char *name)
{
    if (leading_number(port, "state") != PORT_ACTIVE)
        return;
    route->transport.rdma_ports++;
    double rate = leading_number(port, "rate") / 8;
    if ((*route->transport.nics && !transport_has_nic(&route->transport, name)) || rate < route->port_rate)
        return;
    route->ports = rate > route->port_rate ? 1 : route->ports + 1;
    route->port_rate = rate;
}

static Route look(const char *network)
{
    Route route = { .ranks = 1 };
    g_strlcpy(route.transport.network, network ?: "", sizeof route.transport.network);
    capture_read(&route.transport);
    route.efa = text_is(route.transport.provider, "efa");
    g_autofree char *devices = g_strconcat(sysroot(), "/sys/class/infiniband/", NULL);
    g_autoptr(GDir) names = g_dir_open(devices, 0, NULL);
    for (const char *name; names && (name = g_dir_read_name(names));) {
        g_autofree char *ports = g_strconcat(devices, name, "/ports", NULL);
        g_autoptr(GDir) numbers = g_dir_open(ports, 0, NULL);
        for (const char *number; numbers && (number = g_dir_read_name(numbers));) {
            g_autofree char *port = g_strconcat(ports, "/", number, NULL);
            look_at_port(&route, port, name);
        }
    }
    return route;
}

/* Terminates the strings, which came over the network and cannot be trusted. */
static void end_texts(NodeTransport *seen)
{
    seen->network[sizeof seen->network - 1] = '\0';
    seen->provider[sizeof seen->provider - 1] = '\0';
    seen->nics[sizeof seen->nics - 1] = '\0';
}

bool routes_gather(const World *world, const char *network, const Peer *peers, GArray *routes, Error **err)
{
    watch_step("comparing the ranks' networks");
    Route mine = look(network);
    g_autofree Route *all = g_new(Route, world->rank ? 1 : world->size);
    if (!world->gather(&mine, all, sizeof mine, err))
        return false;
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int rank = 0; world->rank == 0 && rank < world->size; rank++) {
        end_texts(&all[rank].transport);
        g_strlcpy(all[rank].transport.host, peers[rank].host, sizeof mine.transport.host);
        g_autofree char *key = g_strdup_printf("%d %s", peers[rank].group, peers[rank].host);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        if (place) {
            transport_merge(&NODE(routes, place - 1)->transport, &all[rank].transport);
            NODE(routes, place - 1)->ranks++;
        } else {
            g_array_append_val(routes, all[rank]);
            g_hash_table_insert(places, g_steal_pointer(&key), GUINT_TO_POINTER(routes->len));
        }
    }
    return true;
}

void routes_report(const GArray *routes, Trial *trial)
{
    json_t *nodes = json_array(), *hosts;
    json_auto_t *ways = json_object();
    for (guint i = 0; i < routes->len; i++) {
        const NodeTransport *node = &NODE(routes, i)->transport;
        json_array_append_new(nodes, transport_to_json(node));
        g_autofree char *way = transport_describe(node);
        if (!json_object_get(ways, way))
            json_object_set_new(ways, way, json_array());
        json_array_append_new(json_object_get(ways, way), json_text(node->host));
    }
    json_object_set_new(trial->report, "transport", nodes);
    const char *way;
    json_object_foreach(ways, way, hosts) {
        size_t others = json_array_size(hosts) - 1;
        g_autofree char *more = others ? g_strdup_printf(" and %zu more", others) : g_strdup("");
        if (routes->len > 1)
            g_string_append_printf(trial->text, "On %s%s, %s.\n", json_string_value(json_array_get(hosts, 0)),
                                   more, way);
    }
}

/* The GB/s that a node's NICs add up to, or 0 where healthy hardware can fall far short of that. */
static double link_of(const Route *node)
{
    const NodeTransport *seen = &node->transport;
    /* A small server may have no switch between its GPU and its NIC, and so no GPUDirect. */
    if (seen->nvlink || (seen->gpudirect != DIRECT_ON && node->ports < MANY_PORTS))
        return 0;
    double line = node->port_rate * (node->efa ? node->ports : MIN(node->ports, node->ranks));
    /* NCCL's plan allows for a PCIe slot or an NVLink that is slower than the NICs. It is 0 without
     * NVLink. */
    return fmin(line, seen->planned / PLANNED_SHARE);
}

/* Whether latency is a small part of the time. A smaller GPU has slower links, and needs less to fill them.
 */
static bool is_large(size_t bytes, const Peer *peers, int ranks)
{
    size_t memory = peers->memory;
    return bytes >= MIN(32 * MIB * (size_t)ranks, memory / 128) && bytes / (size_t)ranks >= memory / 8192;
}

static bool share_a_gpu(const Peer *peers, int ranks)
{
    for (int i = 1; i < ranks; i++)
        for (int j = 0; j < i; j++)
            if (text_is(peers[i].uuid, peers[j].uuid))
                return true;
    return false;
}

void routes_expect(const GArray *routes, const Operation *operation, size_t bytes, const Peer *peers,
                   Trial *trial)
{
    int ranks = 0;
    double link = INFINITY;
    bool rdma = true;
    for (guint i = 0; i < routes->len; i++) {
        const Route *node = NODE(routes, i);
        ranks += node->ranks;
        link = fmin(link, link_of(node));
        rdma &= *node->transport.network && !transport_is_sockets(&node->transport);
    }
    if (ranks < 2 || !is_large(bytes, peers, ranks))
        return;
    if (routes->len == 1 && operation->kind == ALL_REDUCE && !share_a_gpu(peers, ranks))
        trial_expect(trial, "busbw", ranks >= FULL_NODE ? "all_reduce" : "all_reduce_few", 0);
    /* These two go round rings, so every byte that counts passes through a node's NICs. */
    if (routes->len > 1 && rdma && (operation->kind == ALL_GATHER || operation->kind == REDUCE_SCATTER))
        trial_expect(trial, "busbw", "network", link);
}
