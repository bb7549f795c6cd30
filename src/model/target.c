#include "model/target.h"

#include "base/text.h"

json_t *target_to_json(const Target *target)
{
    return json_pack("{so si si ss so* so* sO*}", "name", json_text(target->name), "cpus", target->cpus,
                     "gpus", target->gpus, "gpu_vendor", vendor_names[target->gpu_vendor], "hardware",
                     target->hardware ? json_text(target->hardware) : NULL, "group",
                     target->group ? json_text(target->group) : NULL, "serials", target->serials);
}

Target target_from_json(const json_t *object)
{
    return (Target){ json_text_at(object, "name"),
                     (int)json_integer_value(json_at(object, "cpus")),
                     (int)json_integer_value(json_at(object, "gpus")),
                     vendor_named(json_text_at(object, "gpu_vendor")),
                     json_text_at(object, "hardware"),
                     json_text_at(object, "group"),
                     json_at(object, "serials") };
}

void target_stand_for(Target *any, const Target *node)
{
    any->cpus = any->cpus ? MIN(any->cpus, node->cpus) : node->cpus;
    any->gpu_vendor = node->gpus > any->gpus ? node->gpu_vendor : any->gpu_vendor;
    any->gpus = MAX(any->gpus, node->gpus);
}

/* Returns whether any two are in one group. */
static bool group_by(const GPtrArray *targets, const char *label)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    bool shared = false;
    EACH(Target, target, targets) {
        target->group = json_string_value(json_object_get(target->labels, label));
        shared |= target->group && !g_hash_table_add(seen, (void *)target->group);
    }
    return shared;
}

void targets_group(const GPtrArray *targets, const char *label)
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
        group_by(targets, label);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (group_by(targets, known[i]))
            return;
    EACH(Target, target, targets)
        target->group = NULL;
}
