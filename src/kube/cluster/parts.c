#include "kube/cluster/parts.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

Node *cluster_node(Cluster *cluster, const char *name)
{
    Node *node = (Node *)survey_node(cluster->survey, name);
    if (node)
        return node;
    node = node_new(cluster->pool, cluster_text(cluster, name));
    node->kube = pool_alloc(cluster->pool, sizeof *node->kube);
    *node->kube = (KubeDetails){ .labelled = NAN,
                                 .replicas = NAN,
                                 .resources = pool_array(cluster->pool),
                                 .pools = pool_array(cluster->pool),
                                 .operands = pool_array(cluster->pool) };
    survey_add(cluster->survey, node);
    return node;
}

const char *cluster_text(Cluster *cluster, const char *text)
{
    return text ? g_string_chunk_insert_const(cluster->texts, text) : NULL;
}

const char *cluster_text_at(Cluster *cluster, const json_t *object, const char *path)
{
    return cluster_text(cluster, json_text_at(object, path));
}

const char *cluster_printf(Cluster *cluster, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    return cluster_text(cluster, text);
}

double object_amount(const json_t *value)
{
    double result = json_is_number(value) ? json_number_value(value) : NAN;
    if (json_is_string(value) && !quantity_parse(json_string_value(value), &result, NULL))
        return NAN;
    return result >= 0 && result < 1e19 ? result : NAN;
}

const GpuVendor *resource_vendor(const Cluster *cluster, const char *resource)
{
    if (!strchr(resource, '/')) /* Kubernetes' own, such as cpu */
        return NULL;
    EACH_GPU_VENDOR(vendor)
        for (const char *const *pattern = vendor->resources; *pattern; pattern++)
            if (strchr(*pattern, '*') ? g_pattern_match_simple(*pattern, resource)
                                      : text_is(*pattern, resource))
                return vendor;
    return suite_needs_resource(cluster->needs, resource) ? gpu_vendor_or_usual(cluster->needs->vendor)
                                                          : NULL;
}

PluginResource *node_resource(Cluster *cluster, Node *node, const char *resource)
{
    EACH(PluginResource, known, node->kube->resources)
        if (text_is(known->resource, resource))
            return known;
    const GpuVendor *vendor = resource_vendor(cluster, resource);
    PluginResource *added = pool_alloc(cluster->pool, sizeof *added);
    *added = (PluginResource){ cluster_text(cluster, resource), vendor,
                               vendor->slice_resource &&
                                   g_pattern_match_simple(vendor->slice_resource, resource) };
    g_ptr_array_add(node->kube->resources, added);
    return added;
}
