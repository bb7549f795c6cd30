#include "model/node.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/study.h"

#include <math.h>

Node *node_new(Pool *pool, const char *name)
{
    Node *node = pool_alloc(pool, sizeof *node);
    *node = (Node){ name, NAN, NAN, NAN, NAN, NAN, .gpus = { NULL, NAN, NAN, NAN, NAN }, .rdma_ports = NAN };
    return node;
}

GpuOffer *node_add_offer(Node *node, Pool *pool, GpuOffer offer)
{
    GpuOffer *kept = pool_alloc(pool, sizeof *kept);
    *kept = offer;
    node->gpus.offers = node->gpus.offers ?: pool_array(pool);
    g_ptr_array_add(node->gpus.offers, kept);
    return kept;
}

void node_add_label(Node *node, Pool *pool, const char *key, const char *value)
{
    node->labels = node->labels ?: pool_values(pool, sizeof(Label));
    g_array_append_val(node->labels, ((Label){ key, value }));
}

/* If a label was added twice, the later value counts. */
const char *node_label(const Node *node, const char *key)
{
    for (guint i = node->labels ? node->labels->len : 0; i-- > 0;)
        if (text_is(g_array_index(node->labels, Label, i).key, key))
            return g_array_index(node->labels, Label, i).value;
    return NULL;
}

int node_gpu_count(const Node *node)
{
    return node_offer(node) ? node_offer(node)->count : 0;
}

int node_cpu_count(const Node *node)
{
    return node->usable_cpus > 0 ? (int)fmin(ceil(node->usable_cpus), G_MAXINT) : 0;
}

/* Keys that would only say what is usual are left out, since a fleet's journal repeats each node many times.
 */
json_t *node_to_json(const Node *node, const GpuOffer *offer)
{
    const GpuVendor *vendor = offer ? offer->vendor : node->gpus.vendor;
    json_t *object =
        json_pack("{so si si ss so* so* sO*}", "name", json_text(node->name), "cpus", node_cpu_count(node),
                  "gpus", offer ? offer->count : 0, "gpu_vendor", vendor ? vendor->name : gpu_vendor_names[0],
                  "hardware", node->hardware ? json_text(node->hardware) : NULL, "group",
                  node->group ? json_text(node->group) : NULL, "serials", node->serials);
    if (!text_is(node->model, node->hardware))
        json_object_set_new(object, "model", json_text(node->model));
    if (node->usable_cpus < node_cpu_count(node))
        json_object_set_new(object, "cpu_quota", json_real(node->usable_cpus));
    if (node->usable_memory > 0)
        json_object_set_new(object, "memory", json_figure(node->usable_memory));
    if (node->slot)
        json_object_set_new(object, "slot", json_text(node->slot));
    if (node->exclusive)
        json_object_set_new(object, "exclusive", json_true());
    if (!offer && node->gpus.present > 0)
        json_object_set_new(object, "gpus_present", json_figure(node->gpus.present));
    if (offer && offer->resource && !text_is(offer->resource, gpu_vendor_or_usual(vendor)->resources[0]))
        json_object_set_new(object, "gpu_resource", json_text(offer->resource));
    if (offer && offer->device_class)
        json_object_set_new(object, "gpu_class", json_text(offer->device_class));
    if (offer && offer->sliced)
        json_object_set_new(object, "gpu_slices", json_true());
    return object;
}

Node *node_from_json(const json_t *object, Pool *pool)
{
    Node *node = node_new(pool, json_text_at(object, "name"));
    double cpus = fmin(json_figure_at(object, "cpus"), json_figure_at(object, "cpu_quota"));
    int gpus = (int)CLAMP(json_integer_value(json_at(object, "gpus")), 0, G_MAXINT);
    const GpuVendor *vendor = gpu_vendor_named(json_text_at(object, "gpu_vendor"));
    node->usable_cpus = cpus > 0 ? cpus : NAN;
    node->usable_memory = json_figure_at(object, "memory");
    node->slot = json_text_at(object, "slot");
    node->exclusive = json_is_true(json_at(object, "exclusive"));
    node->hardware = json_text_at(object, "hardware");
    node->model = json_at(object, "model") ? json_text_at(object, "model") : node->hardware;
    node->group = json_text_at(object, "group");
    node->serials = json_at(object, "serials");
    node->gpus.present = fmax(gpus, json_figure_at(object, "gpus_present"));
    node->gpus.vendor = node->gpus.present > 0 ? gpu_vendor_or_usual(vendor) : NULL;
    if (gpus > 0)
        node_add_offer(node, pool,
                       (GpuOffer){ node->gpus.vendor, gpus, json_is_true(json_at(object, "gpu_slices")),
                                   .resource = json_text_at(object, "gpu_resource"),
                                   .device_class = json_text_at(object, "gpu_class") });
    return node;
}

char *node_describe(const Node *node)
{
    const NodeGpus *gpus = &node->gpus;
    GString *text = g_string_new(NULL);
    if (gpus->granted > 0 && gpus->model)
        g_string_append_printf(text, ", %.0f x %s", gpus->granted, gpus->model);
    else if (gpus->granted > 0)
        g_string_append_printf(text, ", %.0f GPU%s", gpus->granted, plural(gpus->granted));
    if (gpus->granted > 0 && !isnan(gpus->memory))
        g_string_append_printf(text, " (%s)", bytes_rounded(gpus->memory).text);
    if (gpus->driver)
        g_string_append_printf(text, ", driver %s", gpus->driver);
    if (!isnan(node->cpus))
        g_string_append_printf(text, ", %s CPU%s", number_exact(node->cpus).text, plural(node->cpus));
    if (!isnan(node->memory))
        g_string_append_printf(text, ", %s", bytes_rounded(node->memory).text);
    return g_string_free(g_string_erase(text, 0, MIN(2, text->len)), false);
}

/* Sets each node's group from LABEL. Returns whether any two nodes are in the same group. */
static bool group_by(const GPtrArray *nodes, const char *label)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    bool shared = false;
    EACH(Node, node, nodes) {
        node->group = node_label(node, label);
        shared |= node->group && !g_hash_table_add(seen, (void *)node->group);
    }
    return shared;
}

void nodes_group(const GPtrArray *nodes, const char *label)
{
    static const char *const known[] = {
        "cloud.google.com/gce-topology-subblock",
        "cloud.google.com/gce-topology-block",
        "topology.gke.io/rack",
        "network.topology.nvidia.com/leaf",
        "topology.k8s.aws/network-node-layer-3",
        "switch", /* from Slurm's topology */
        "rack",
        "topology.kubernetes.io/zone",
    };
    if (label && !text_is(label, SPAN_TOPOLOGY)) {
        group_by(nodes, label);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (group_by(nodes, known[i]))
            return;
    EACH(Node, node, nodes)
        node->group = NULL;
}
