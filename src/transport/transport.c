#include "transport/transport.h"

#include "base/text.h"

static const char *const direct_names[] = { NULL, "on", "off", "partly" };
static const char *const obstacle_names[] = { NULL, "no device", "no library", "disabled", "locked memory" };

bool transport_is_nvlink(const NodeTransport *node)
{
    return node->nvlink && node->gpudirect == DIRECT_UNKNOWN;
}

/* Libfabric has TCP providers of its own, to which its plugin may fall back. */
bool transport_is_sockets(const NodeTransport *node)
{
    bool emulated = strstr(node->network, "Libfabric") &&
                    (g_str_has_prefix(node->provider, "tcp") || text_is(node->provider, "sockets"));
    return !transport_is_nvlink(node) && (emulated || g_str_has_suffix(node->network, "Socket"));
}

bool transport_has_nic(const NodeTransport *node, const char *name)
{
    g_auto(GStrv) nics = g_strsplit(node->nics, " ", -1);
    return g_strv_contains((const char *const *)nics, name);
}

void transport_add_nic(NodeTransport *node, const char *name)
{
    size_t used = strlen(node->nics);
    if (*name && used + 1 + strlen(name) < sizeof node->nics && !transport_has_nic(node, name))
        g_snprintf(node->nics + used, sizeof node->nics - used, "%s%s", used ? " " : "", name);
}

void transport_merge(NodeTransport *node, const NodeTransport *rank)
{
    if (!*node->network || (*rank->network && transport_is_sockets(rank))) {
        g_strlcpy(node->network, rank->network, sizeof node->network);
        g_strlcpy(node->provider, rank->provider, sizeof node->provider);
    }
    g_auto(GStrv) nics = g_strsplit(rank->nics, " ", -1);
    for (char **nic = nics; *nic; nic++)
        transport_add_nic(node, *nic);
    node->gpudirect |= rank->gpudirect;
    node->obstacle = MAX(node->obstacle, rank->obstacle);
    node->rdma_ports = MAX(node->rdma_ports, rank->rdma_ports);
    node->nvlink |= rank->nvlink;
    node->planned = MAX(node->planned, rank->planned);
}

char *transport_describe(const NodeTransport *node)
{
    static const char *const direct[] = { "", ", with GPUDirect", ", without GPUDirect",
                                          ", with GPUDirect on only some of its connections" };
    if (transport_is_nvlink(node))
        return g_strdup("NCCL used NVLink between the nodes");
    if (!*node->network)
        return g_strdup("NCCL's log does not show its network");
    if (text_is(node->network, NETWORK_TCP))
        return g_strdup("the CPUs used TCP");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "NCCL used %s", node->network);
    if (*node->provider && strstr(node->network, "Libfabric"))
        g_string_append_printf(text, " (%s)", node->provider);
    if (transport_is_sockets(node))
        return g_string_free(text, FALSE);
    g_auto(GStrv) nics = g_strsplit(node->nics, " ", -1);
    if (*nics)
        g_string_append_printf(text, " on %u NIC%s", g_strv_length(nics), plural(g_strv_length(nics)));
    return g_string_free(g_string_append(text, direct[node->gpudirect & DIRECT_PARTLY]), FALSE);
}

const char *transport_remedy(const NodeTransport *node)
{
    static const char *const remedies[] = {
        [OBSTACLE_NONE] = "see in NCCL's log why it passed over RDMA: look for NCCL_NET in the node's "
                          "environment and nccl.conf, and on EFA for the aws-ofi-nccl plugin",
        [OBSTACLE_NO_DEVICE] =
            "NCCL found no RDMA device: a container needs 'resources: {rdma: auto}', the NIC needs its "
            "verbs provider and /dev/infiniband, EFA needs the aws-ofi-nccl plugin, and NCCL_IB_HCA must "
            "match",
        [OBSTACLE_NO_LIBRARY] = "NCCL could not load libibverbs: install it and its providers, or for an "
                                "image use 'seatrial image build --gpu'",
        [OBSTACLE_DISABLED] = "take NCCL_IB_DISABLE or NCCL_NET out of the node's environment, its image, "
                              "/etc/nccl.conf and ~/.nccl.conf",
        [OBSTACLE_LOCKED_MEMORY] = "RDMA could not lock its memory: make 'ulimit -l' unlimited where the "
                                   "workload runs",
    };
    return remedies[MIN(node->obstacle, OBSTACLE_LOCKED_MEMORY)];
}

static json_t *text_if_any(const char *text)
{
    return text && *text ? json_text(text) : NULL;
}

json_t *transport_to_json(const NodeTransport *node)
{
    g_auto(GStrv) nics = g_strsplit(node->nics, " ", -1);
    return json_pack("{so* so* so* so* ss* so* so* ss*}", "host", text_if_any(node->host), "network",
                     text_if_any(node->network), "provider", text_if_any(node->provider), "nics",
                     *nics ? json_words((const char *const *)nics) : NULL, "gpudirect",
                     direct_names[node->gpudirect & DIRECT_PARTLY], "rdma_ports",
                     node->rdma_ports < 0 ? NULL : json_integer(node->rdma_ports), "nvlink",
                     node->nvlink ? json_true() : NULL, "obstacle",
                     obstacle_names[MIN(node->obstacle, OBSTACLE_LOCKED_MEMORY)]);
}

static unsigned index_of(const char *name, const char *const *names, size_t count)
{
    while (--count && !text_is(names[count], name)) {
    }
    return (unsigned)count;
}

/* Copies a name safely, since a workload wrote it and reports will show it. */
static void read_name(char *to, size_t size, const json_t *value)
{
    g_autofree char *clean = text_excerpt(json_string_value(value) ?: "", size);
    g_strlcpy(to, g_str_is_ascii(clean) ? clean : "?", size);
}

static NodeTransport read_node(const json_t *object)
{
    NodeTransport node = NODE_TRANSPORT_UNKNOWN;
    read_name(node.host, sizeof node.host, json_at(object, "host"));
    read_name(node.network, sizeof node.network, json_at(object, "network"));
    read_name(node.provider, sizeof node.provider, json_at(object, "provider"));
    const json_t *nics = json_at(object, "nics"), *ports = json_at(object, "rdma_ports");
    for (size_t i = 0; i < json_array_size(nics); i++) {
        char name[64];
        read_name(name, sizeof name, json_array_get(nics, i));
        transport_add_nic(&node, name);
    }
    node.gpudirect = index_of(json_text_at(object, "gpudirect"), direct_names, G_N_ELEMENTS(direct_names));
    node.obstacle = index_of(json_text_at(object, "obstacle"), obstacle_names, G_N_ELEMENTS(obstacle_names));
    if (json_is_integer(ports))
        node.rdma_ports = (int)CLAMP(json_integer_value(ports), -1, G_MAXINT);
    node.nvlink = json_is_true(json_at(object, "nvlink"));
    return node;
}

static bool read_nodes(void *member, const json_t *value)
{
    size_t count = json_array_size(value);
    GArray *nodes = *(GArray **)member = count ? g_array_new(FALSE, FALSE, sizeof(NodeTransport)) : NULL;
    for (size_t i = 0; i < count; i++) {
        NodeTransport node = read_node(json_array_get(value, i));
        g_array_append_val(nodes, node);
    }
    return nodes || json_is_absent(value);
}

static json_t *write_nodes(const void *member)
{
    const GArray *nodes = *(GArray *const *)member;
    json_t *list = nodes ? json_array() : NULL;
    for (guint i = 0; nodes && i < nodes->len; i++)
        json_array_append_new(list, transport_to_json(&g_array_index(nodes, NodeTransport, i)));
    return list;
}

const JsonType json_as_transports = { read_nodes, write_nodes };
