#include "model/node.h"

#include "base/text.h"

json_t *node_to_json(const Node *node)
{
    return json_pack("{so si si ss so* so* sO*}", "name", json_text(node->name), "cpus", node->cpus, "gpus",
                     node->gpus, "gpu_vendor", vendor_names[node->gpu_vendor], "hardware",
                     node->hardware ? json_text(node->hardware) : NULL, "group",
                     node->group ? json_text(node->group) : NULL, "serials", node->serials);
}

Node node_from_json(const json_t *object)
{
    return (Node){ json_text_at(object, "name"),
                   (int)json_integer_value(json_at(object, "cpus")),
                   (int)json_integer_value(json_at(object, "gpus")),
                   vendor_named(json_text_at(object, "gpu_vendor")),
                   json_text_at(object, "hardware"),
                   json_text_at(object, "group"),
                   json_at(object, "serials") };
}

void node_stand_for(Node *any, const Node *node)
{
    any->cpus = any->cpus ? MIN(any->cpus, node->cpus) : node->cpus;
    any->gpu_vendor = node->gpus > any->gpus ? node->gpu_vendor : any->gpu_vendor;
    any->gpus = MAX(any->gpus, node->gpus);
}

/* Returns whether any two are in one group. */
static bool group_by(const GPtrArray *nodes, const char *label)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    bool shared = false;
    EACH(Node, node, nodes) {
        node->group = json_string_value(json_object_get(node->labels, label));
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
