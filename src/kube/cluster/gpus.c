#include "kube/cluster/gpus.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

static bool shows_vendor(const KubeDetails *kube, const GpuVendor *vendor)
{
    EACH(const PluginResource, each, kube->resources)
        if (each->vendor == vendor && each->capacity > 0)
            return true;
    EACH(const DevicePool, pool, kube->pools)
        if (pool->vendor == vendor)
            return true;
    return kube->card == vendor;
}

/* Returns the most preferred vendor whose GPUs the node has, usable or not. Returns NULL if nothing suggests
 * that it has a GPU. */
static const GpuVendor *vendor_shown(const KubeDetails *kube)
{
    EACH_GPU_VENDOR(vendor)
        if (shows_vendor(kube, vendor))
            return vendor;
    /* A resource that is no longer offered stays listed, at 0. */
    return kube->resources->len ? ((const PluginResource *)kube->resources->pdata[0])->vendor : NULL;
}

/* MIG's single strategy, and GKE, offer slices under the name of whole GPUs. */
static bool slices_pass_for_gpus(const Node *node)
{
    return node_label(node, "cloud.google.com/gke-gpu-partition-size") ||
           (node->kube->model && strstr(node->kube->model, "-MIG-"));
}

bool node_is_sliced(const Node *node)
{
    EACH(const PluginResource, each, node->kube->resources)
        if (each->mig && each->capacity > 0)
            return true;
    EACH(const DevicePool, pool, node->kube->pools)
        if (pool->mig_devices > 0)
            return true;
    return slices_pass_for_gpus(node);
}

/* A second vendor's GPUs, such as one built into the CPU, must not make up for missing GPUs of the main
 * vendor. */
static bool is_outranked(const Cluster *cluster, const Node *node, const GpuVendor *vendor)
{
    return vendor != vendor_shown(node->kube) && vendor != cluster->needs->vendor;
}

Supply node_supply(const Cluster *cluster, const Node *node)
{
    Supply plugins = { 0 }, pools = { 0 };
    EACH(const PluginResource, each, node->kube->resources) {
        if (is_outranked(cluster, node, each->vendor))
            continue;
        plugins.capacity += fmax(each->capacity, each->allocatable);
        plugins.allocatable += each->allocatable;
        plugins.used += each->used;
        plugins.mig_devices += each->mig ? each->allocatable : 0;
    }
    EACH(const DevicePool, pool, node->kube->pools) {
        /* In a pool with whole GPUs, slices may only be other ways to partition those GPUs, so they are not
         * counted. */
        pools.mig_devices += pool->gpus == 0 ? pool->mig_devices : 0;
        pools.capacity += pool->gpus == 0 ? pool->mig_devices : pool->gpus;
        pools.allocatable += pool->gpus == 0 ? pool->mig_devices : pool->gpus - pool->tainted;
        pools.used += GPOINTER_TO_INT(g_hash_table_lookup(cluster->claimed, pool->key));
    }
    /* If a device plugin and a DRA driver both serve a node, they serve the same GPUs. */
    Supply supply = plugins.allocatable > 0 || pools.capacity == 0 ? plugins : pools;
    supply.used = fmin(supply.allocatable, plugins.used + pools.used);
    return supply;
}

/* The number in the label that GPU feature discovery names after a resource, such as RESOURCE.count. */
static double resource_label(const Node *node, const char *resource, const char *suffix)
{
    size_t length = strlen(resource) - (g_str_has_suffix(resource, ".shared") ? strlen(".shared") : 0);
    g_autofree char *key = g_strdup_printf("%.*s.%s", (int)length, resource, suffix);
    double value;
    return node_label(node, key) && number_parse(node_label(node, key), &value, NULL) ? value : NAN;
}

static bool is_shared_twin(const PluginResource *one, const PluginResource *other)
{
    return g_str_has_prefix(one->resource, other->resource) &&
           text_is(one->resource + strlen(other->resource), ".shared");
}

/* For some minutes after MIG or sharing is reconfigured, the kubelet still reports capacity for a resource
 * that is gone. A resource that a label still counts is not stale: rather, all of its devices are
 * unhealthy. */
static void drop_stale_resources(Node *node)
{
    EACH(PluginResource, each, node->kube->resources)
        if (each->capacity > 0 && each->allocatable == 0)
            EACH(const PluginResource, other, node->kube->resources)
                if (other->vendor == each->vendor && other->allocatable > 0 &&
                    other->allocatable == other->capacity &&
                    (!(resource_label(node, each->resource, "count") > 0) || is_shared_twin(each, other) ||
                     is_shared_twin(other, each))) {
                    each->stale = true;
                    each->capacity = 0;
                }
}

/* Returns how many pods share each device of the resource. A time-sliced device is listed once for each pod
 * that may use it. If the shared devices have a resource of their own, the other resources are unshared. */
static double shares_of(const Node *node, const PluginResource *each)
{
    if (each->mig)
        return fmax(1, resource_label(node, each->resource, "replicas"));
    EACH(const PluginResource, other, node->kube->resources)
        if (other != each && !other->mig && other->capacity > 0 &&
            g_str_has_suffix(other->resource, ".shared"))
            return 1;
    return each->vendor == node->gpus.vendor ? fmax(1, node->kube->replicas) : 1;
}

static double devices_behind(const Node *node, const PluginResource *each)
{
    return floor(each->allocatable / shares_of(node, each));
}

/* If no label says how many pods share a card, a capacity that is a multiple of the number of cards can only
 * mean sharing. */
static void infer_shares(Node *node)
{
    KubeDetails *kube = node->kube;
    EACH(const PluginResource, each, kube->resources)
        if (isnan(kube->replicas) && !each->mig && each->vendor == node->gpus.vendor && kube->labelled > 0 &&
            each->capacity > kube->labelled && fmod(each->capacity, kube->labelled) == 0)
            kube->replicas = each->capacity / kube->labelled;
}

/* How many whole cards of its vendor the node offers. */
static double cards_offered(const Node *node)
{
    double count = 0;
    EACH(const GpuOffer, offer, node->gpus.offers)
        count += offer->outranked || offer->by_name || offer->for_own_claims ? 0 : offer->count;
    return count;
}

static int whole(double count)
{
    return (int)fmin(count, G_MAXINT);
}

/* Whole GPUs come first, and then the largest slices, which are the fewest. */
static int by_size(const void *a, const void *b)
{
    const GpuOffer *one = *(GpuOffer *const *)a, *other = *(GpuOffer *const *)b;
    return one->by_name - other->by_name
               ?: one->by_name ? -strverscmp(one->resource ?: "", other->resource ?: "")
                               : 0;
}

/* Where a device plugin and a DRA driver both serve a node, they serve the same GPUs. Then DRA's are offered
 * only to a suite that brings its own claims. */
static void add_offers(Cluster *cluster, Node *node)
{
    Pool *pool = cluster->pool;
    node->gpus.offers = pool_array(pool);
    EACH(const PluginResource, each, node->kube->resources) {
        int count = whole(devices_behind(node, each));
        if (count > 0)
            node_add_offer(node, pool,
                           (GpuOffer){ each->vendor, count, each->mig || slices_pass_for_gpus(node),
                                       each->mig, .resource = each->resource });
        if (count > 0 && count < each->allocatable && !node->gpus.why_fewer)
            node->gpus.why_fewer =
                pool_printf(pool, "its %.0f %s are shares of %d", each->allocatable, each->resource, count);
    }
    g_ptr_array_sort(node->gpus.offers, by_size);
    bool spare = false;
    EACH(const GpuOffer, offer, node->gpus.offers)
        spare |= offer->vendor == node->gpus.vendor;
    EACH(const DevicePool, devices, node->kube->pools) {
        const GpuVendor *vendor = devices->vendor;
        double slices = devices->gpus == 0 ? devices->mig_devices : devices->fixed_mig_devices;
        if (devices->gpus > devices->tainted)
            node_add_offer(node, pool,
                           (GpuOffer){ vendor, whole(devices->gpus - devices->tainted),
                                       .device_class = vendor->dra_driver, .for_own_claims = spare });
        if (slices > 0 && vendor->dra_slice_class)
            node_add_offer(node, pool,
                           (GpuOffer){ vendor, whole(slices), true, true,
                                       .device_class = vendor->dra_slice_class, .for_own_claims = spare });
    }
    EACH(GpuOffer, offer, node->gpus.offers)
        offer->outranked = offer->vendor != node->gpus.vendor;
}

static void explain_shortage(Node *node, Supply supply)
{
    NodeGpus *gpus = &node->gpus;
    if (gpus->vendor && supply.allocatable == 0)
        gpus->why_fewer = "no device plugin or DRA driver offers its GPUs";
    gpus->hint =
        supply.mig_devices > 0 ? "name one of its MIG resources in pod.gpu_resource"
        : gpus->why_fewer && supply.allocatable > 0
            ? "choose other nodes, or lower resources.gpus: a share of a GPU is not another GPU"
            : "`seatrial check -e kubernetes` shows why a GPU is not offered; or choose other nodes, or "
              "lower resources.gpus";
}

static void count_gpus(Cluster *cluster, Node *node)
{
    const KubeDetails *kube = node->kube;
    NodeGpus *gpus = &node->gpus;
    drop_stale_resources(node);
    Supply supply = node_supply(cluster, node);
    bool known = supply.capacity > 0 || (kube->described && cluster->slices != READ_DENIED);
    gpus->vendor = vendor_shown(kube);
    infer_shares(node);
    if (known)
        add_offers(cluster, node);
    double shares = fmax(1, kube->replicas);
    if (gpus->vendor)
        gpus->present =
            fmax(1, kube->labelled > 0 || supply.mig_devices > 0 ? kube->labelled
                                                                 : floor(supply.capacity / shares));
    else if (known)
        gpus->present = 0;
    if (supply.mig_devices > 0)
        gpus->usable = kube->labelled;
    else if (known)
        gpus->usable = cards_offered(node);
    const GpuVendor *wanted = cluster->needs->vendor;
    gpus->granted = wanted && gpus->vendor && gpus->vendor != wanted ? 0 : gpus->usable;
    EACH(const DevicePool, pool, kube->pools) {
        gpus->model = pool->model ?: gpus->model;
        gpus->memory = fmin(gpus->memory, pool->memory);
        gpus->driver = gpus->driver ?: pool->driver;
    }
    explain_shortage(node, supply);
}

void cluster_count_gpus(Cluster *cluster)
{
    EACH(Node, node, cluster->survey->nodes)
        count_gpus(cluster, node);
    cluster->survey->listed = cluster->node_objects == READ_ALL;
}
