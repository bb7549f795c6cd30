#include "kube/cluster/nodes.h"

#include "base/text.h"
#include "kube/cluster/network.h"
#include "kube/cluster/parts.h"

#include <math.h>

/* The value of the first of KEYS that NODE has, or NULL. */
static const char *first_label(const Node *node, const char *const *keys)
{
    const char *value = NULL;
    for (; !value && *keys; keys++)
        value = node_label(node, *keys);
    return value;
}

static double label_amount(const char *value)
{
    json_auto_t *text = value ? json_string(value) : NULL;
    return object_amount(text);
}

/* Older releases of GPU feature discovery give the version only in parts. */
static const char *driver_in_parts(Cluster *cluster, const Node *node)
{
    const char *major = node_label(node, "nvidia.com/cuda.driver.major"),
               *revision = node_label(node, "nvidia.com/cuda.driver.rev") ?: "";
    return major ? cluster_printf(cluster, "%s.%s%s%s", major,
                                  node_label(node, "nvidia.com/cuda.driver.minor") ?: "",
                                  *revision ? "." : "", revision)
                 : NULL;
}

/* Clouds label a node by its type of machine, whatever is installed on it. A value starts with the maker. */
static bool cloud_names(const Node *node, const GpuVendor *vendor)
{
    static const char *const keys[] = { "karpenter.k8s.aws/instance-gpu-manufacturer",
                                        "eks.amazonaws.com/instance-gpu-manufacturer",
                                        "k8s.amazonaws.com/accelerator",
                                        "kubernetes.azure.com/accelerator",
                                        "karpenter.azure.com/sku-gpu-manufacturer",
                                        "accelerator",
                                        NULL };
    for (const char *const *key = keys; *key; key++)
        if (g_ascii_strncasecmp(node_label(node, *key) ?: "", vendor->name, strlen(vendor->name)) == 0)
            return true;
    return false;
}

static void read_gpu_labels(Cluster *cluster, Node *node)
{
    KubeDetails *kube = node->kube;
    EACH_GPU_VENDOR(vendor) {
        const GpuLabels *labels = &vendor->labels;
        const char *model = first_label(node, labels->model);
        bool present = model || label_amount(first_label(node, labels->count)) > 0 ||
                       cloud_names(node, vendor) || (labels->memory && node_label(node, labels->memory));
        for (const char *const *key = labels->present; *key; key++)
            present |= text_is(node_label(node, *key), "true");
        kube->card = kube->card ?: present ? vendor : NULL;
        kube->model = kube->model ?: model;
        if (isnan(kube->labelled))
            kube->labelled = label_amount(first_label(node, labels->count));
        kube->replicas = fmax(kube->replicas, label_amount(first_label(node, labels->replicas)));
        node->gpus.driver = node->gpus.driver ?: first_label(node, labels->driver);
        if (labels->memory)
            node->gpus.memory = fmax(node->gpus.memory,
                                     labels->memory_scale * label_amount(node_label(node, labels->memory)));
    }
    if (!kube->card && label_amount(first_label(node, WORDS("karpenter.k8s.aws/instance-gpu-count",
                                                            "eks.amazonaws.com/instance-gpu-count"))) > 0)
        kube->card = gpu_vendor_or_usual(NULL);
    node->gpus.model = kube->model;
    node->gpus.driver = node->gpus.driver ?: driver_in_parts(cluster, node);
}

static void read_labels(Cluster *cluster, Node *node, json_t *labels)
{
    const char *key;
    json_t *value;
    node->labels = pool_values(cluster->pool, sizeof(Label));
    json_object_foreach(labels, key, value) {
        node_add_label(node, cluster->pool, cluster_text(cluster, key),
                       cluster_text(cluster, json_string_value(value)));
        node->kube->sick |= g_str_has_prefix(key, "metricsexporter.amd.com.gpu.") &&
                            text_is(json_string_value(value), "unhealthy");
    }
    read_gpu_labels(cluster, node);
}

static void read_identity(Cluster *cluster, Node *node, const json_t *object)
{
    g_autoptr(GPtrArray) keys = words_new(), models = words_new();
    words_add(keys, LABEL_INSTANCE_TYPE, NULL);
    EACH_GPU_VENDOR(vendor)
        words_extend(keys, vendor->labels.model);
    words_add(keys, "feature.node.kubernetes.io/cpu-model.id", NULL);
    EACH(const char, key, keys)
        words_add(models, node_label(node, key), NULL);
    g_autofree char *hardware = models->len ? g_strjoinv(", ", (char **)words_end(models)) : NULL;
    node->model = node->hardware = cluster_text(cluster, hardware);
    node->serials = json_keep(cluster->pool, json_pack("{sO* sO*}", "system_uuid",
                                                       json_at(object, "status.nodeInfo.systemUUID"),
                                                       "provider_id", json_at(object, "spec.providerID")));
}

static void read_conditions(Cluster *cluster, Node *node, const json_t *object)
{
    KubeDetails *kube = node->kube;
    size_t i;
    json_t *item;
    json_array_foreach(json_at(object, "status.conditions"), i, item) {
        const char *type = json_text_at(item, "type") ?: "";
        if (text_is(type, "Ready")) {
            kube->ready = cluster_text_at(cluster, item, "status");
            kube->ready_reason = cluster_text_at(cluster, item, "message");
            continue;
        }
        /* YAML that was written by hand may have a status without quotes. */
        const json_t *status = json_at(item, "status");
        NodeCondition *condition = pool_alloc(cluster->pool, sizeof *condition);
        *condition = (NodeCondition){ cluster_text(cluster, type),
                                      json_is_boolean(status) ? (json_is_true(status) ? "True" : "False")
                                                              : cluster_text_at(cluster, item, "status") ?: "",
                                      cluster_text_at(cluster, item, "reason") ?: "",
                                      cluster_text_at(cluster, item, "message") ?: "" };
        kube->conditions = kube->conditions ?: pool_array(cluster->pool);
        g_ptr_array_add(kube->conditions, condition);
    }
    node->down = kube->ready && !text_is(kube->ready, "True");
}

static void read_taints(Cluster *cluster, Node *node, const json_t *object)
{
    node->cordoned = json_is_true(json_at(object, "spec.unschedulable"));
    size_t i;
    json_t *item;
    json_array_foreach(json_at(object, "spec.taints"), i, item) {
        Taint *taint = pool_alloc(cluster->pool, sizeof *taint);
        *taint = (Taint){ cluster_text_at(cluster, item, "key") ?: "",
                          cluster_text_at(cluster, item, "value") ?: "",
                          cluster_text_at(cluster, item, "effect") ?: "" };
        node->kube->sick |= text_is(taint->key, "amd-gpu-unhealthy");
        if (!g_str_has_prefix(taint->effect, "No"))
            continue;
        taint->text = cluster_printf(cluster, "%s%s%s:%s", taint->key, *taint->value ? "=" : "", taint->value,
                                     taint->effect);
        taint->for_gpus = resource_vendor(cluster, taint->key);
        node->kube->card = node->kube->card ?: resource_vendor(cluster, taint->key);
        node->taints = node->taints ?: pool_array(cluster->pool);
        g_ptr_array_add(node->taints, taint);
    }
}

static void read_resources(Cluster *cluster, Node *node, const json_t *object)
{
    json_t *capacity = json_at(object, "status.capacity"),
           *allocatable = json_at(object, "status.allocatable"), *value;
    node->cpus = object_amount(json_object_get(capacity, "cpu"));
    node->memory = object_amount(json_object_get(capacity, "memory"));
    node->disk = object_amount(json_object_get(allocatable, "ephemeral-storage"));
    node->usable_cpus = floor(object_amount(json_object_get(allocatable, "cpu")));
    node->usable_memory = object_amount(json_object_get(allocatable, "memory"));
    node->allocatable = pool_values(cluster->pool, sizeof(Allocatable));
    const char *resource;
    json_object_foreach(capacity, resource, value)
        if (resource_vendor(cluster, resource))
            node_resource(cluster, node, resource)->capacity = fmax(0, object_amount(value));
    json_object_foreach(allocatable, resource, value) {
        Allocatable item = { cluster_text(cluster, resource), fmax(0, object_amount(value)) };
        g_array_append_val(node->allocatable, item);
        if (resource_vendor(cluster, resource))
            node_resource(cluster, node, resource)->allocatable = item.amount;
    }
}

/* An image's names are its digests and then its tags. */
static void read_images(Cluster *cluster, Node *node, const json_t *object)
{
    enum { LISTED_IMAGES = 50 }; /* the default of the kubelet's nodeStatusMaxImages */
    const json_t *smallest = NULL;
    size_t i;
    json_t *image;
    json_array_foreach(json_at(object, "status.images"), i, image)
        if (json_array_size(json_object_get(image, "names")) &&
            (!smallest || json_figure_at(image, "sizeBytes") < json_figure_at(smallest, "sizeBytes")))
            smallest = image;
    node->kube->lists_all_images = json_array_size(json_at(object, "status.images")) < LISTED_IMAGES;
    node->kube->images = pool_array(cluster->pool);
    json_array_foreach(json_at(object, "status.images"), i, image)
        EACH_JSON(name, json_object_get(image, "names"))
            g_ptr_array_add(node->kube->images, (void *)cluster_text(cluster, json_string_value(name)));
    const json_t *names = json_object_get(smallest, "names");
    node->kube->small_image =
        cluster_text(cluster, json_string_value(json_array_get(names, json_array_size(names) - 1)));
}

void cluster_add_node(Cluster *cluster, json_t *object)
{
    cluster->node_objects = MAX(cluster->node_objects, READ_SOME);
    Node *node = cluster_node(cluster, json_text_at(object, "metadata.name"));
    node->kube->described = true;
    read_labels(cluster, node, json_at(object, "metadata.labels"));
    read_identity(cluster, node, object);
    read_conditions(cluster, node, object);
    read_taints(cluster, node, object);
    read_resources(cluster, node, object);
    read_images(cluster, node, object);
    network_add_node(cluster, node, object);
}
