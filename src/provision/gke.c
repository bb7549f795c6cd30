#include "provision/gke.h"

#include "base/embedded.h"
#include "base/text.h"

#include <arpa/inet.h>

#define MARK "created-by=seatrial"
#define LOWER_NAME "[a-z]([-a-z0-9]*[a-z0-9])?"

enum {
    POOL_MOST_NODES = 1000, /* GKE's limit in one zone */
    RESERVED_ADDRESSES = 4, /* in each subnet */
    SYSTEM_NODES = 3,
    USUAL_PODS = 110,
    USUAL_POD_BITS = 18,
    WIDTH = 104,
};

extern const Embedded provision_scripts[];

/* Something that gcloud creates and deletes. The script's functions explain the fields. */
typedef struct {
    const char *kind, *name, *field, *value, *marked;
    GPtrArray *flags;
} Resource;

typedef struct {
    const GkeOrder *order;
    const Network *network;
    Pool *pool;
    GPtrArray *resources;
    guint32 range;   /* its first address */
    int subnet_bits; /* of an address within a subnet */
} NetworkPlan;

static bool values_are_valid(const GkeOrder *order, Error **err)
{
    const struct {
        const char *option, *value, *pattern, *example;
        bool required;
    } rules[] = {
        { "project", order->project, "([a-z0-9.-]+:)?" LOWER_NAME, "a project's ID, such as my-project",
          true },
        { "zone", order->zone, "[a-z]+-[a-z]+[0-9]+-[a-z][a-z0-9]*", "a zone, such as us-central1-a", true },
        { "name", order->name, "(?=.{1,30}$)" LOWER_NAME, "up to 30 lower-case letters, digits and '-'" },
        { "cluster-version", order->version, "latest|[0-9][-a-z0-9.]*", "a version, such as 1.32" },
        { "reservation", order->reservation, "[a-z][-a-zA-Z0-9/]*", "a reservation's name or path" },
        { "placement-policy", order->placement_policy, LOWER_NAME, "a resource policy's name" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_autofree char *whole = g_strdup_printf("^(%s)$", rules[i].pattern);
        if (rules[i].value
                ? g_regex_match_simple(whole, rules[i].value, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0)
                : !rules[i].required)
            continue;
        if (rules[i].value)
            error_set(err, "--%s: '%s' is not allowed here", rules[i].option, rules[i].value);
        else
            error_set(err, "--%s is missing", rules[i].option);
        return error_hint(err, "give %s", rules[i].example);
    }
    if (order->max_nodes && order->max_nodes < order->nodes)
        return error_set(err, "--max-nodes is %ld, which is below --nodes", order->max_nodes);
    if (!order->compact || !order->placement_policy)
        return true;
    error_set(err, "--compact and --placement-policy both say how to place the nodes");
    return error_hint(err, "with a reservation, give only its policy");
}

static int bits_for(long count)
{
    return (int)g_bit_storage((gulong)count - 1);
}

static long pools_for(long nodes)
{
    return (nodes + POOL_MOST_NODES - 1) / POOL_MOST_NODES;
}

/* Returns how many nodes the address ranges must allow for. An upgrade temporarily adds one node to each
 * pool. */
static long room(const GkeOrder *order)
{
    long nodes = MAX(order->nodes, order->max_nodes);
    return nodes + pools_for(nodes);
}

static bool divide_range(NetworkPlan *layout, Error **err)
{
    const char *range = layout->order->range;
    g_auto(GStrv) parts = g_strsplit(range, "/", 2);
    struct in_addr address;
    guint64 prefix;
    if (g_strv_length(parts) != 2 || inet_pton(AF_INET, parts[0], &address) != 1 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 8, 29, &prefix, NULL) || ntohl(address.s_addr) << prefix) {
        error_set(err, "--range: '%s' is not an IPv4 network", range);
        return error_hint(err, "write it like 192.168.0.0/16, with the host bits zero");
    }
    layout->range = ntohl(address.s_addr);
    layout->subnet_bits = MAX(8, bits_for(room(layout->order) + RESERVED_ADDRESSES));
    long subnets = layout->network->nics + layout->network->rdma_nics;
    int needed = 32 - layout->subnet_bits - bits_for(subnets + 1);
    if ((int)prefix <= needed)
        return true;
    error_set(err, "--range: %s is too small for %ld subnets of /%d", range, subnets,
              32 - layout->subnet_bits);
    return error_hint(err, "give a /%d or larger", needed);
}

static GPtrArray *add_resource(const NetworkPlan *layout, Resource resource)
{
    Resource *kept = pool_alloc(layout->pool, sizeof *kept);
    *kept = resource;
    kept->marked = resource.marked ?: "description";
    kept->flags = pool_keep(layout->pool, words_new(), (GDestroyNotify)g_ptr_array_unref);
    words_add(kept->flags, resource.marked ? "--labels=" MARK : "--description=" MARK, NULL);
    g_ptr_array_add(layout->resources, kept);
    return kept->flags;
}

/* NIC counts from 1, as in eth1. Those for RDMA come last, and share one network. */
static const char *network_of(const NetworkPlan *layout, long nic)
{
    return nic > layout->network->nics ? pool_printf(layout->pool, "%s-rdma", layout->order->name)
                                       : pool_printf(layout->pool, "%s-net-%ld", layout->order->name, nic);
}

static const char *subnet_of(const NetworkPlan *layout, long nic)
{
    return pool_printf(layout->pool, "%s-sub-%ld", layout->order->name, nic);
}

static void add_nic(const NetworkPlan *layout, long nic)
{
    const char *network = network_of(layout, nic),
               *mtu = pool_printf(layout->pool, "%ld", layout->network->mtu ?: 1460);
    bool rdma = nic > layout->network->nics;
    GPtrArray *flags;
    if (nic <= layout->network->nics + 1) {
        flags = add_resource(layout, (Resource){ "network", network, "mtu", mtu });
        words_add(flags, "--subnet-mode=custom", NULL);
        words_addf(flags, "--mtu=%s", mtu);
        if (rdma)
            words_addf(flags, "--network-profile=%s-vpc-roce", layout->order->zone);
    }
    guint32 first = layout->range + ((guint32)nic << layout->subnet_bits);
    const char *range = pool_printf(layout->pool, "%u.%u.%u.0/%d", first >> 24, first >> 16 & 255,
                                    first >> 8 & 255, 32 - layout->subnet_bits);
    flags = add_resource(layout, (Resource){ "subnet", subnet_of(layout, nic), "ipCidrRange", range });
    words_addf(flags, "--network=%s", network);
    words_addf(flags, "--range=%s", range);
    if (rdma) /* an RDMA network accepts all traffic, and takes no firewall rules */
        return;
    flags = add_resource(layout,
                         (Resource){ "firewall",
                                     pool_printf(layout->pool, "%s-internal-%ld", layout->order->name, nic),
                                     "sourceRanges", layout->order->range });
    words_addf(flags, "--network=%s", network);
    words_add(flags, "--action=ALLOW", "--rules=tcp:0-65535,udp:0-65535,icmp", NULL);
    words_addf(flags, "--source-ranges=%s", layout->order->range);
}

static void add_cluster(const NetworkPlan *layout)
{
    const GkeOrder *order = layout->order;
    GPtrArray *flags =
        add_resource(layout, (Resource){ "cluster", order->name, "status", "RUNNING", "resourceLabels" });
    words_addf(flags, "--node-locations=%s", order->zone);
    words_add(flags, "--enable-dataplane-v2", "--enable-ip-alias", "--enable-multi-networking",
              "--release-channel=None", "--no-enable-autoupgrade", NULL);
    if (order->version)
        words_addf(flags, "--cluster-version=%s", order->version);
    /* Each node takes a block of twice as many addresses as it may have pods. */
    int bits = bits_for((room(order) << bits_for(2 * (order->max_pods ?: USUAL_PODS))) +
                        (SYSTEM_NODES << bits_for(2L * USUAL_PODS)));
    if (bits > USUAL_POD_BITS)
        words_addf(flags, "--cluster-ipv4-cidr=/%d", 32 - bits);
}

static const char *accelerator(const Network *network)
{
    return json_string_value(json_object_get(network->pod.node_selector, "cloud.google.com/gke-accelerator"));
}

static void add_pool(const NetworkPlan *layout, long index)
{
    const GkeOrder *order = layout->order;
    const Network *network = layout->network;
    GPtrArray *flags =
        add_resource(layout, (Resource){ "pool", pool_printf(layout->pool, "gpus-%ld", index + 1), "status",
                                         "RUNNING", "config.resourceLabels" });
    words_addf(flags, "--node-locations=%s", order->zone);
    words_addf(flags, "--num-nodes=%ld", MIN(POOL_MOST_NODES, order->nodes - index * POOL_MOST_NODES));
    words_addf(flags, "--machine-type=%s", network->machine_type);
    words_addf(flags, "--accelerator=type=%s,count=%ld,gpu-driver-version=latest", accelerator(network),
               network->gpus);
    words_add(flags, "--enable-gvnic", "--no-enable-autoupgrade", NULL);
    for (long nic = 1; nic <= network->nics + network->rdma_nics; nic++)
        words_addf(flags, "--additional-node-network=network=%s,subnetwork=%s", network_of(layout, nic),
                   subnet_of(layout, nic));
    if (order->reservation) { /* a reservation may have no spare machine for an upgrade */
        words_addf(flags, "--reservation=%s", order->reservation);
        words_add(flags, "--reservation-affinity=specific", "--max-surge-upgrade=0",
                  "--max-unavailable-upgrade=1", NULL);
    }
    if (order->placement_policy)
        words_addf(flags, "--placement-policy=%s", order->placement_policy);
    if (order->compact)
        words_add(flags, "--placement-type=COMPACT", NULL);
    if (order->periodic)
        words_add(flags, "--host-maintenance-interval=PERIODIC", NULL);
    if (order->max_pods)
        words_addf(flags, "--max-pods-per-node=%ld", order->max_pods);
    words_extend(flags, order->pool_flags);
}

/* Adds WORD, quoted, to the command that OUT ends with. */
static void write_word(GString *out, const char *word)
{
    g_autofree char *quoted = text_shell_words(WORDS(word));
    size_t column = strlen(strrchr(out->str, '\n') + 1);
    g_string_append_printf(out, "%s %s", column + strlen(quoted) > WIDTH ? " \\\n   " : "", quoted);
}

static void write_object(GString *out, const char *kind, const char *name, json_t *spec)
{
    json_auto_t *object = json_pack("{ss ss s{ss} so}", "apiVersion", "networking.gke.io/v1", "kind", kind,
                                    "metadata", "name", name, "spec", spec);
    g_autofree char *text = json_format(object, STYLE_COMPACT);
    g_string_append_printf(out, "%s\n", text);
}

static bool write_networks(GString *out, const NetworkPlan *layout, Error **err)
{
    json_auto_t *interfaces = network_interfaces(&layout->network->pod);
    if (!json_object_size(interfaces))
        return true;
    g_string_append(out, "kube apply -f - <<'END'\n");
    const char *interface;
    json_t *value;
    json_object_foreach(interfaces, interface, value) {
        const char *name = json_string_value(value);
        long nic = g_str_has_prefix(interface, "eth") ? g_ascii_strtoll(interface + 3, NULL, 10) : 0;
        if (nic < 1 || nic > layout->network->nics + layout->network->rdma_nics) {
            error_set(err, "the network %s has no NIC for the interface %s", layout->network->name,
                      interface);
            return error_hint(err, "call them eth1, eth2 and so on, up to nics plus rdma_nics");
        }
        write_object(out, "GKENetworkParamSet", name,
                     json_pack("{ss ss ss}", "vpc", network_of(layout, nic), "vpcSubnet",
                               subnet_of(layout, nic), "deviceMode",
                               nic > layout->network->nics ? "RDMA" : "NetDevice"));
        write_object(out, "Network", name,
                     json_pack("{ss s{ss ss ss}}", "type", "Device", "parametersRef", "group",
                               "networking.gke.io", "kind", "GKENetworkParamSet", "name", name));
    }
    g_string_append(out, "END\n");
    return true;
}

static bool write_setup(GString *out, const NetworkPlan *layout, Error **err)
{
    g_string_append(out, "type gcloud kubectl >/dev/null\n");
    EACH(const Resource, resource, layout->resources) {
        g_string_append_printf(out, "create %s %s %s %s", resource->kind, resource->name, resource->field,
                               resource->value);
        EACH(const char, flag, resource->flags)
            write_word(out, flag);
        g_string_append_c(out, '\n');
    }
    g_string_append(out, "\ncloud cluster get-credentials \"$CLUSTER\"\n");
    if (!write_networks(out, layout, err))
        return false;
    const char *name;
    json_t *manifest;
    json_object_foreach(layout->network->daemon_sets, name, manifest) {
        g_string_append(out, "kube apply -f");
        write_word(out, json_string_value(manifest));
        g_string_append_printf(out, "\nkube rollout status -n kube-system daemonset/%s --timeout=30m\n",
                               name);
    }
    g_string_append(out, "echo \"$CLUSTER is ready for 'seatrial check SUITE'\"\n");
    return true;
}

static void write_teardown(GString *out, const NetworkPlan *layout)
{
    for (guint i = layout->resources->len; i-- > 0;) {
        const Resource *resource = layout->resources->pdata[i];
        g_string_append_printf(out, "%sremove %s %s %s\n",
                               text_is(resource->kind, "pool") ? "look cluster \"$CLUSTER\" status && " : "",
                               resource->kind, resource->name, resource->marked);
    }
}

char *gke_script(const GkeOrder *order, const Network *network, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    NetworkPlan layout = { order, network, pool, pool_array(pool) };
    if (!values_are_valid(order, err) || !divide_range(&layout, err))
        return NULL;
    if (!network->gpus || !network->machine_type || !accelerator(network)) {
        error_set(err, "the network %s does not say which machines to create", network->name);
        error_hint(err, "give it machine_type, and cloud.google.com/gke-accelerator in pod.node_selector");
        return NULL;
    }
    for (long nic = 1; nic <= network->nics + network->rdma_nics; nic++)
        add_nic(&layout, nic);
    add_cluster(&layout);
    for (long index = 0; index < pools_for(order->nodes); index++)
        add_pool(&layout, index);

    const char *functions = embedded_find(provision_scripts, "gke-functions")->data;
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(
        out,
        "#!/bin/bash\n# %s the GKE cluster %s, with %ld x %s for the network %s.\n"
        "# Written by 'seatrial provision gke'. If it stops, run it again: it skips what is done.\n"
        "PROJECT=%s\nREGION=%.*s\nCLUSTER=%s\n%s\n",
        order->teardown ? "Deletes" : "Creates", order->name, order->nodes, network->machine_type,
        network->name, order->project, (int)(strrchr(order->zone, '-') - order->zone), order->zone,
        order->name, strchr(functions, '\n'));
    if (order->teardown)
        write_teardown(out, &layout);
    else if (!write_setup(out, &layout, err))
        return NULL;
    return g_string_free(g_steal_pointer(&out), FALSE);
}
