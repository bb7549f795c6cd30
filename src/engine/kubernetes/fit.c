#include "engine/kubernetes/fit.h"

#include "base/quantity.h"
#include "base/text.h"
#include "engine/kubernetes/object.h"
#include "kube/cluster/nodes.h"
#include "kube/cluster/parts.h"

#include <math.h>

enum { NAMES_SHOWN = 3, GROUPS_SHOWN = 5 };

static void add_requests(json_t *sums, const json_t *container)
{
    const char *resource;
    json_t *quantity;
    json_object_foreach(json_at(container, "resources.requests"), resource, quantity) {
        double sum =
            fmax(0, object_amount(json_object_get(sums, resource))) + fmax(0, object_amount(quantity));
        json_object_set_new(sums, resource, json_string(number_exact(sum).text));
    }
}

/* Returns what an existing pod asks for, which may be more than our manifest did, since admission controllers
 * add to it. Init containers that end before the workload starts are left out. */
static PodSettings settings_of(const json_t *spec, Pool *pool)
{
    PodSettings pod = { json_at(spec, "nodeSelector"), pool_array(pool),
                        .requests = json_keep(pool, json_object()) };
    EACH_JSON(each, json_at(spec, "tolerations")) {
        Toleration *toleration = pool_alloc(pool, sizeof *toleration);
        *toleration = (Toleration){ json_text_at(each, "key"), json_text_at(each, "value"),
                                    json_text_at(each, "effect"), json_text_at(each, "operator") ?: "Equal" };
        g_ptr_array_add(pod.tolerations, toleration);
    }
    EACH_JSON(container, json_at(spec, "containers"))
        add_requests(pod.requests, container);
    EACH_JSON(container, json_at(spec, "initContainers"))
        if (json_at(container, "restartPolicy"))
            add_requests(pod.requests, container);
    return pod;
}

static void append_group(GString *text, const char *obstacle, const json_t *names)
{
    size_t count = json_array_size(names);
    for (size_t i = 0; i < MIN(count, NAMES_SHOWN); i++)
        g_string_append_printf(text, "%s%s",
                               i           ? ", "
                               : text->len ? "; "
                                           : "",
                               json_string_value(json_array_get(names, i)));
    if (count > NAMES_SHOWN)
        g_string_append_printf(text, " and %zu more", count - NAMES_SHOWN);
    g_string_append_printf(text, "%s %s", count > 1 ? ": each" : "", obstacle);
}

Misfit misfit_explain(const json_t *spec, const json_t *nodes)
{
    static const char merely_full[] = "would fit, but is busy or ruled out otherwise";
    json_auto_t *groups = json_object();
    g_autoptr(Pool) pool = pool_new();
    Cluster *cluster = cluster_new(suite_needs_new(pool, NULL, NULL));
    EACH_JSON(object, nodes)
        if (*name_of(object))
            cluster_add_node(cluster, object);
    PodSettings pod = settings_of(spec, pool);
    const Needs needs = { .pod = &pod };
    bool other_architecture = false;
    EACH(const Node, node, cluster->survey->nodes) {
        NodeFit fit = needs_fit(&needs, node);
        g_autofree char *obstacle = fit_obstacle(&fit, &needs, node);
        other_architecture |= text_is(fit.label, LABEL_ARCHITECTURE) && node_label(node, fit.label);
        const char *key = obstacle ?: merely_full;
        if (!json_object_get(groups, key))
            json_object_set_new(groups, key, json_array());
        json_array_append_new(json_object_get(groups, key), json_string(node->name));
    }
    GString *text = g_string_new(json_object_size(groups) ? "" : "there is no such node");
    size_t shown = 0;
    const char *obstacle;
    json_t *names;
    json_object_foreach(groups, obstacle, names)
        if (shown++ < GROUPS_SHOWN)
            append_group(text, obstacle, names);
    if (shown > GROUPS_SHOWN)
        g_string_append(text, "; and so on");
    return (Misfit){ g_string_free(text, FALSE), !json_object_get(groups, merely_full), other_architecture };
}
