/* Objects may come from any file, so every field can be missing or of the wrong type. */
#include "kube/cluster/cluster.h"

#include "base/quantity.h"
#include "base/text.h"
#include "kube/cluster/network.h"

#include <math.h>

const Component *component_find(const char *namespace, const char *name)
{
    /* The first match counts: a Helm release puts its own name in front of each of its parts. */
    static const Component components[] = {
        { "*/*node-feature-discovery*" },
        { "*/*gpu-feature-discovery*", "GPU feature discovery", LAYER_OPERATOR },
        { "*/*mps-control-daemon*", "MPS daemon", LAYER_OPERATOR },
        { "*/*dcgm*", "DCGM", LAYER_OPERATOR },
        { "*/nvidia-mig-manager*", "MIG manager", LAYER_OPERATOR },
        { "*/nvidia-*validat*", "validator", LAYER_OPERATOR },
        { "*/nvidia-driver-*", "driver", LAYER_DRIVER, true },
        { "*/nvidia-gpu-driver-*", "driver", LAYER_DRIVER, true },
        { "*/nvidia-container-toolkit*", "container toolkit", LAYER_RUNTIME, true },
        { "*/*nvidia-*device-plugin*", "device plugin", LAYER_PLUGIN, true },
        { "*/amdgpu-device-plugin*", "device plugin", LAYER_PLUGIN, true },
        { "kube-amd-gpu/*-device-plugin*", "device plugin", LAYER_PLUGIN, true },
        { "*/intel-gpu-plugin*", "device plugin", LAYER_PLUGIN, true },
        { "*/*dra-driver*gpu*kubelet-plugin*", "DRA driver", LAYER_PLUGIN, true },
    };
    g_autofree char *full = g_strconcat(namespace ? namespace : "", "/", name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(components); i++)
        if (g_pattern_match_simple(components[i].pattern, full))
            return components[i].title ? &components[i] : NULL;
    return NULL;
}

static GHashTable *table_new(Pool *pool)
{
    return pool_keep(pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}

Cluster *cluster_new(Pool *pool, const Needs *needs)
{
    Cluster *cluster = pool_alloc(pool, sizeof *cluster);
    *cluster = (Cluster){
        .needs = needs,
        .nodes = pool_array(pool),
        .daemon_sets = pool_array(pool),
        .unplaced = pool_array(pool),
        .daemons = pool_array(pool),
        .sample_pods = pool_array(pool),
        .by_name = table_new(pool),
        .seen = table_new(pool),
        .claimed = table_new(pool),
        .runtime_classes = table_new(pool),
        .texts = pool_keep(pool, g_string_chunk_new(4096), (GDestroyNotify)g_string_chunk_free),
        .pool = pool,
    };
    return cluster;
}

const char *cluster_text(Cluster *cluster, const char *text)
{
    return text ? g_string_chunk_insert_const(cluster->texts, text) : NULL;
}

G_GNUC_PRINTF(2, 3) static const char *keep_printf(Cluster *cluster, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    return cluster_text(cluster, text);
}

static const char *keep_at(Cluster *cluster, const json_t *object, const char *path)
{
    return cluster_text(cluster, json_text_at(object, path));
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

ClusterNode *cluster_node(Cluster *cluster, const char *name)
{
    ClusterNode *node = g_hash_table_lookup(cluster->by_name, name);
    if (node)
        return node;
    node = pool_alloc(cluster->pool, sizeof *node);
    node->name = cluster_text(cluster, name);
    node->fits = pool_alloc(cluster->pool, cluster->needs->placements->len * sizeof(Fit));
    EACH(const Placement, placement, cluster->needs->placements)
        node->fits[placement_index].admitted = placement_admits(placement, name, NULL);
    node->cpus = node->memory = node->disk = node->gpu_memory = NAN;
    node->offers = pool_array(cluster->pool);
    node->pools = pool_array(cluster->pool);
    node->operands = pool_array(cluster->pool);
    g_hash_table_insert(cluster->by_name, (void *)node->name, node);
    g_ptr_array_add(cluster->nodes, node);
    return node;
}

/* False if an object of that KIND and name came before. */
static bool first_sight(Cluster *cluster, const char *kind, const json_t *object)
{
    return g_hash_table_add(cluster->seen,
                            (void *)keep_printf(cluster, "%s/%s/%s", kind,
                                                or_empty(json_text_at(object, "metadata.namespace")),
                                                json_text_at(object, "metadata.name")));
}

/* A quantity, which hand-written YAML may give as a number. NaN if it is neither. */
static double amount(const json_t *value)
{
    double result = json_is_number(value) ? json_number_value(value) : NAN;
    if (json_is_string(value) && !quantity_parse(json_string_value(value), &result, NULL))
        return NAN;
    return result >= 0 && result < 1e19 ? result : NAN;
}

static Vendor resource_vendor(const Cluster *cluster, const char *name)
{
    if (g_str_has_prefix(name, "nvidia.com/mig-") || text_is(name, "nvidia.com/gpu") ||
        text_is(name, "nvidia.com/gpu.shared") || text_is(name, "alpha.kubernetes.io/nvidia-gpu"))
        return VENDOR_NVIDIA;
    if (text_is(name, "amd.com/gpu") || (g_str_has_prefix(name, "amd.com/") && strstr(name, "_nps")))
        return VENDOR_AMD;
    if (text_is(name, "gpu.intel.com/i915") || text_is(name, "gpu.intel.com/xe"))
        return VENDOR_INTEL;
    return needs_resource(cluster->needs, name) ? MAX(cluster->needs->vendor, VENDOR_NVIDIA) : VENDOR_ANY;
}

static Offer *node_offer(Cluster *cluster, ClusterNode *node, const char *resource)
{
    EACH(Offer, offer, node->offers)
        if (text_is(offer->resource, resource))
            return offer;
    Offer *offer = pool_alloc(cluster->pool, sizeof *offer);
    *offer = (Offer){ cluster_text(cluster, resource), resource_vendor(cluster, resource),
                      strstr(resource, "/mig-") };
    g_ptr_array_add(node->offers, offer);
    return offer;
}

/* Nodes */

static const char *label(const json_t *labels, const char *key)
{
    return json_string_value(json_object_get(labels, key));
}

static void read_labels(Cluster *cluster, ClusterNode *node, json_t *labels)
{
    static const char *const keys[LABEL_KINDS][5] = {
        [LABEL_MODEL] = { "nvidia.com/gpu.product", "cloud.google.com/gke-accelerator",
                          "amd.com/gpu.product-name", "gpu.intel.com/product" },
        [LABEL_COUNT] = { "nvidia.com/gpu.count", "gpu.intel.com/device.count" },
        [LABEL_REPLICAS] = { "cloud.google.com/gke-max-shared-clients-per-gpu", "nvidia.com/gpu.replicas" },
        [LABEL_DRIVER] = { "nvidia.com/cuda.driver-version.full", "amd.com/gpu.driver-version" },
        [LABEL_INSTANCE] = { "node.kubernetes.io/instance-type" },
        [LABEL_PRESENT] = { "nvidia.com/gpu.present" },
        [LABEL_DEPLOY_PLUGIN] = { "nvidia.com/gpu.deploy.device-plugin" },
        [LABEL_DEPLOY_DRIVER] = { "nvidia.com/gpu.deploy.driver" },
        [LABEL_OPERANDS] = { "nvidia.com/gpu.deploy.operands" },
        [LABEL_GKE] = { "cloud.google.com/gke-accelerator" },
        [LABEL_GKE_PARTITION] = { "cloud.google.com/gke-gpu-partition-size" },
        [LABEL_MIG_STATE] = { "nvidia.com/mig.config.state" },
        [LABEL_UPGRADE_STATE] = { "nvidia.com/gpu-driver-upgrade-state" },
        [LABEL_WORKLOAD] = { "nvidia.com/gpu.workload.config" },
    };
    static const struct {
        const char *key;
        Vendor vendor;
    } cards[] = {
        { "intel.feature.node.kubernetes.io/gpu", VENDOR_INTEL },
        { "feature.node.kubernetes.io/amd-gpu", VENDOR_AMD },
        { "feature.node.kubernetes.io/amd-vgpu", VENDOR_AMD },
        { "feature.node.kubernetes.io/pci-10de.present", VENDOR_NVIDIA },
        { "feature.node.kubernetes.io/pci-0300_10de.present", VENDOR_NVIDIA },
        { "feature.node.kubernetes.io/pci-0302_10de.present", VENDOR_NVIDIA },
        { "nvidia.com/gpu.present", VENDOR_NVIDIA },
    };
    for (Label kind = 0; kind < LABEL_KINDS; kind++)
        for (const char *const *key = keys[kind]; *key && !node->labels[kind]; key++)
            node->labels[kind] = cluster_text(cluster, label(labels, *key));
    for (size_t i = 0; i < G_N_ELEMENTS(cards); i++)
        if (text_is(label(labels, cards[i].key), "true"))
            node->card = cards[i].vendor;
    if (node->labels[LABEL_GKE] || label(labels, "nvidia.com/gpu.product"))
        node->card = VENDOR_NVIDIA;

    const char *major = label(labels, "nvidia.com/cuda.driver.major"),
               *revision = or_empty(label(labels, "nvidia.com/cuda.driver.rev"));
    if (major && !node->labels[LABEL_DRIVER])
        node->labels[LABEL_DRIVER] =
            keep_printf(cluster, "%s.%s%s%s", major, or_empty(label(labels, "nvidia.com/cuda.driver.minor")),
                        *revision ? "." : "", revision);
    /* AMD writes gibibytes as "192G". */
    node->gpu_memory = fmax(0x1p20 * amount(json_object_get(labels, "nvidia.com/gpu.memory")),
                            0x1p30 / 1e9 * amount(json_object_get(labels, "amd.com/gpu.vram")));
    const char *key;
    json_t *value;
    json_object_foreach(labels, key, value)
        node->sick |= g_str_has_prefix(key, "metricsexporter.amd.com.gpu.") &&
                      text_is(json_string_value(value), "unhealthy");
}

static void read_conditions(Cluster *cluster, ClusterNode *node, const json_t *object)
{
    size_t i;
    json_t *item;
    json_array_foreach(json_at(object, "status.conditions"), i, item) {
        const char *type = or_empty(json_text_at(item, "type"));
        if (text_is(type, "Ready")) {
            node->ready = keep_at(cluster, item, "status");
            node->ready_reason = keep_at(cluster, item, "message");
        } else if ((g_str_has_suffix(type, "Pressure") || text_is(type, "NetworkUnavailable")) &&
                   text_is(json_text_at(item, "status"), "True")) {
            node->pressure = cluster_text(cluster, type);
        }
    }
    node->cordoned = json_is_true(json_at(object, "spec.unschedulable"));
    json_array_foreach(json_at(object, "spec.taints"), i, item) {
        const char *key = or_empty(json_text_at(item, "key")), *value = or_empty(json_text_at(item, "value")),
                   *effect = or_empty(json_text_at(item, "effect"));
        node->sick |= text_is(key, "amd-gpu-unhealthy");
        if (!g_str_has_prefix(effect, "No"))
            continue;
        const char *taint = keep_printf(cluster, "%s%s%s:%s", key, *value ? "=" : "", value, effect);
        /* A pod that takes GPUs is usually given the toleration that is named after them. */
        bool for_gpus = resource_vendor(cluster, key);
        node->taint = node->taint || for_gpus ? node->taint : taint;
        EACH(const Placement, placement, cluster->needs->placements)
            if (!node->fits[placement_index].taint &&
                !(for_gpus && (placement->gpus || !placement->workload)) &&
                !placement_tolerates(placement, key, value, effect))
                node->fits[placement_index].taint = taint;
    }
}

static void add_node(Cluster *cluster, json_t *object)
{
    json_t *labels = json_at(object, "metadata.labels"), *capacity = json_at(object, "status.capacity"),
           *allocatable = json_at(object, "status.allocatable"), *value;
    cluster->node_objects = MAX(cluster->node_objects, READ_SOME);
    ClusterNode *node = cluster_node(cluster, json_text_at(object, "metadata.name"));
    node->described = true;
    EACH(const Placement, placement, cluster->needs->placements)
        node->fits[placement_index].admitted =
            placement_admits(placement, node->name, labels ? labels : json_null());
    node->cpus = amount(json_object_get(capacity, "cpu"));
    node->memory = amount(json_object_get(capacity, "memory"));
    node->disk = amount(json_object_get(allocatable, "ephemeral-storage"));
    read_labels(cluster, node, labels);
    read_conditions(cluster, node, object);
    network_add_node(cluster, node, object);
    const char *resource;
    json_object_foreach(capacity, resource, value)
        if (resource_vendor(cluster, resource))
            node_offer(cluster, node, resource)->capacity = fmax(0, amount(value));
    json_object_foreach(allocatable, resource, value)
        if (resource_vendor(cluster, resource))
            node_offer(cluster, node, resource)->allocatable = fmax(0, amount(value));
}

/* Pods and DaemonSets */

/* The GPUs that a pod with this SPEC holds, by resource: init containers take turns, unless sidecars. */
static json_t *gpu_limits(const Cluster *cluster, const json_t *spec)
{
    json_t *totals = json_object(), *container, *value;
    const char *resource;
    size_t i;
    for (int init = 0; init < 2; init++)
        json_array_foreach(json_object_get(spec, init ? "initContainers" : "containers"), i, container)
            json_object_foreach(json_at(container, "resources.limits"), resource, value) {
                if (!resource_vendor(cluster, resource) || !(amount(value) > 0))
                    continue;
                double before = json_number_value(json_object_get(totals, resource));
                bool in_turn = init && !json_object_get(container, "restartPolicy");
                json_object_set_new(
                    totals, resource,
                    json_real(in_turn ? fmax(before, amount(value)) : before + amount(value)));
            }
    return totals;
}

void cluster_add_operand(Cluster *cluster, const char *node, const Operand *operand)
{
    Operand *kept = pool_alloc(cluster->pool, sizeof *kept);
    *kept = (Operand){ operand->component, cluster_text(cluster, operand->namespace),
                       cluster_text(cluster, operand->pod), cluster_text(cluster, operand->trouble),
                       cluster_text(cluster, operand->stuck_in) };
    g_ptr_array_add(node ? cluster_node(cluster, node)->operands : cluster->unplaced, kept);
}

static void find_trouble(Operand *operand, const json_t *status)
{
    size_t i;
    json_t *container;
    for (int init = 1; init >= 0; init--)
        json_array_foreach(json_object_get(status, init ? "initContainerStatuses" : "containerStatuses"), i,
                           container) {
            if (json_is_true(json_at(container, "ready")) ||
                (init && json_figure_at(container, "state.terminated.exitCode") == 0))
                continue;
            const char *reason = json_text_at(container, "state.waiting.reason");
            reason = reason ? reason : json_text_at(container, "state.terminated.reason");
            operand->trouble = reason ? reason : init ? "waiting" : "not ready";
            operand->stuck_in = init ? json_text_at(container, "name") : NULL;
            return;
        }
    if (!text_is(json_text_at(status, "phase"), "Running"))
        operand->trouble = json_text_at(status, "phase") ? json_text_at(status, "phase") : "not ready";
}

static void add_pod(Cluster *cluster, json_t *object)
{
    const char *node = json_text_at(object, "spec.nodeName"), *phase = json_text_at(object, "status.phase"),
               *resource;
    cluster->pods = MAX(cluster->pods, READ_SOME);
    if (text_is(phase, "Succeeded"))
        return;
    Operand operand = { .namespace = json_text_at(object, "metadata.namespace"),
                        .pod = json_text_at(object, "metadata.name") };
    find_trouble(&operand, json_at(object, "status"));
    if ((operand.component = component_find(operand.namespace, operand.pod)))
        cluster_add_operand(cluster, node, &operand);
    network_add_pod(cluster, object, operand.trouble);
    json_auto_t *limits = node ? gpu_limits(cluster, json_at(object, "spec")) : NULL;
    json_t *value;
    if (!text_is(phase, "Failed"))
        json_object_foreach(limits, resource, value)
            node_offer(cluster, cluster_node(cluster, node), resource)->used += json_number_value(value);
    else if (json_object_size(limits) &&
             text_is(json_text_at(object, "status.reason"), "UnexpectedAdmissionError"))
        cluster_node(cluster, node)->refused_pods++;
}

static long count_at(const json_t *object, const char *path)
{
    return (long)fmin(fmax(0, amount(json_at(object, path))), G_MAXINT);
}

static void add_daemon_set(Cluster *cluster, json_t *object)
{
    json_auto_t *limits = gpu_limits(cluster, json_at(object, "spec.template.spec"));
    g_autoptr(GString) selector = g_string_new("pod-template-generation");
    const char *key;
    json_t *value;
    json_object_foreach(json_at(object, "spec.selector.matchLabels"), key, value)
        g_string_append_printf(selector, ",%s=%s", key, or_empty(json_string_value(value)));
    DaemonSet *set = pool_alloc(cluster->pool, sizeof *set);
    *set = (DaemonSet){
        .namespace = keep_at(cluster, object, "metadata.namespace"),
        .name = keep_at(cluster, object, "metadata.name"),
        .selector = cluster_text(cluster, selector->str),
        .desired = count_at(object, "status.desiredNumberScheduled"),
        .ready = count_at(object, "status.numberReady"),
        .takes_gpus = json_object_size(limits) > 0,
    };
    network_add_set(cluster, object, set);
    set->component = component_find(set->namespace, set->name);
    if (set->component || set->takes_gpus)
        g_ptr_array_add(cluster->daemon_sets, set);
}

static void add_policy(Cluster *cluster, json_t *object)
{
    /* Kyverno has a kind of the same name. */
    if (!strstr(or_empty(json_text_at(object, "apiVersion")), "kyverno"))
        cluster->policy_state = cluster_text(cluster, or_empty(json_text_at(object, "status.state")));
}

static void add_runtime_class(Cluster *cluster, json_t *object)
{
    g_hash_table_add(cluster->runtime_classes, (void *)keep_at(cluster, object, "metadata.name"));
}

/* Dynamic resource allocation */

static void count_device(Cluster *cluster, DevicePool *pool, const json_t *device)
{
    if (json_at(device, "basic")) /* v1beta1 */
        device = json_at(device, "basic");
    const char *type = json_text_at(device, "attributes.type.string");
    if (type && strstr(type, "mig"))
        pool->mig_devices++;
    if (type && (strstr(type, "mig") || strstr(type, "vfio")))
        return;
    const char *model = keep_at(cluster, device, "attributes.productName.string");
    double memory = amount(json_at(device, "capacity.memory.value"));
    pool->tainted += json_array_size(json_at(device, "taints")) > 0;
    pool->driver = keep_at(cluster, device, "attributes.driverVersion.version");
    pool->memory = pool->gpus == 0 || !(memory >= pool->memory) ? memory : pool->memory;
    if (pool->gpus++ == 0 || !model)
        pool->model = model;
    else if (pool->model && !g_str_has_suffix(pool->model, model) && strlen(pool->model) < 200)
        pool->model = keep_printf(cluster, "%s + %s", pool->model, model);
}

static const char *pool_key(Cluster *cluster, const char *driver, const char *pool)
{
    return keep_printf(cluster, "%s/%s", or_empty(driver), or_empty(pool));
}

static void add_slice(Cluster *cluster, json_t *object)
{
    const char *driver = json_text_at(object, "spec.driver"), *name = json_text_at(object, "spec.nodeName");
    Vendor vendor = text_is(driver, "gpu.nvidia.com")  ? VENDOR_NVIDIA
                    : text_is(driver, "gpu.amd.com")   ? VENDOR_AMD
                    : text_is(driver, "gpu.intel.com") ? VENDOR_INTEL
                                                       : VENDOR_ANY;
    cluster->slices = MAX(cluster->slices, READ_SOME);
    if (!vendor || !name)
        return;
    DevicePool fresh = { pool_key(cluster, driver, json_text_at(object, "spec.pool.name")),   vendor,
                         json_integer_value(json_at(object, "spec.pool.generation")),         0,
                         json_integer_value(json_at(object, "spec.pool.resourceSliceCount")), .memory = NAN };
    ClusterNode *node = cluster_node(cluster, name);
    DevicePool *pool = NULL;
    EACH(DevicePool, known, node->pools)
        if (known->key == fresh.key)
            pool = known;
    if (!pool)
        g_ptr_array_add(node->pools, pool = pool_alloc(cluster->pool, sizeof *pool));
    if (!pool->key || fresh.generation > pool->generation)
        *pool = fresh;
    if (fresh.generation < pool->generation)
        return;
    pool->slices++;
    size_t i;
    json_t *device;
    json_array_foreach(json_at(object, "spec.devices"), i, device)
        count_device(cluster, pool, device);
}

static void add_claim(Cluster *cluster, json_t *object)
{
    cluster->claims = MAX(cluster->claims, READ_SOME);
    size_t i;
    json_t *result;
    json_array_foreach(json_at(object, "status.allocation.devices.results"), i, result) {
        const char *key = pool_key(cluster, json_text_at(result, "driver"), json_text_at(result, "pool"));
        int before = GPOINTER_TO_INT(g_hash_table_lookup(cluster->claimed, key));
        if (!json_is_true(json_at(result, "adminAccess")))
            g_hash_table_insert(cluster->claimed, (void *)key, GINT_TO_POINTER(before + 1));
    }
}

void cluster_add(Cluster *cluster, json_t *object)
{
    /* The items of a list from the server have no kind, and are known by a field. */
    static const struct {
        const char *kind, *field;
        void (*add)(Cluster *, json_t *);
    } kinds[] = {
        { "Pod", "spec.containers", add_pod },
        { "Node", "status.daemonEndpoints", add_node },
        { "Node", "status.allocatable", add_node },
        { "DaemonSet", "status.desiredNumberScheduled", add_daemon_set },
        { "ResourceSlice", "spec.pool", add_slice },
        { "ResourceClaim", "spec.devices.requests", add_claim },
        { "RuntimeClass", "handler", add_runtime_class },
        { "ClusterPolicy", NULL, add_policy },
        { "GPUCluster", NULL, add_policy },
    };
    const char *kind = json_text_at(object, "kind");
    for (size_t i = 0; json_text_at(object, "metadata.name") && i < G_N_ELEMENTS(kinds); i++)
        if (kind ? !g_ascii_strcasecmp(kind, kinds[i].kind)
                 : kinds[i].field && json_at(object, kinds[i].field)) {
            cluster->objects++;
            if (first_sight(cluster, kinds[i].kind, object))
                kinds[i].add(cluster, object);
            return;
        }
}
