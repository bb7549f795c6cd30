/* What follows from the facts about one node of a cluster. */
#include "kube/cluster/cluster.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

double node_label_number(const ClusterNode *node, Label label)
{
    double value;
    return node->labels[label] && number_parse(node->labels[label], &value, NULL) ? value : NAN;
}

Vendor node_vendor(const ClusterNode *node)
{
    EACH(const Offer, offer, node->offers)
        if (offer->capacity > 0)
            return offer->vendor;
    if (node->pools->len > 0)
        return ((const DevicePool *)node->pools->pdata[0])->vendor;
    /* A resource that is no longer offered stays listed, at 0. */
    return node->card || node->offers->len == 0 ? node->card
                                                : ((const Offer *)node->offers->pdata[0])->vendor;
}

bool node_is_sliced(const ClusterNode *node)
{
    EACH(const Offer, offer, node->offers)
        if (offer->mig && offer->capacity > 0)
            return true;
    EACH(const DevicePool, pool, node->pools)
        if (pool->mig_devices > 0)
            return true;
    return node->labels[LABEL_GKE_PARTITION] ||
           (node->labels[LABEL_MODEL] && strstr(node->labels[LABEL_MODEL], "-MIG-"));
}

Supply node_supply(const Cluster *cluster, const ClusterNode *node)
{
    Supply plugins = { 0 }, pools = { 0 };
    EACH(const Offer, offer, node->offers) {
        plugins.capacity += fmax(offer->capacity, offer->allocatable);
        plugins.allocatable += offer->allocatable;
        plugins.used += offer->used;
        plugins.mig_devices += offer->mig ? offer->allocatable : 0;
    }
    EACH(const DevicePool, pool, node->pools) {
        /* Beside whole GPUs, slices may be other ways to cut the same ones. */
        pools.mig_devices += pool->gpus == 0 ? pool->mig_devices : 0;
        pools.capacity += pool->gpus == 0 ? pool->mig_devices : pool->gpus;
        pools.allocatable += pool->gpus == 0 ? pool->mig_devices : pool->gpus - pool->tainted;
        pools.used += GPOINTER_TO_INT(g_hash_table_lookup(cluster->claimed, pool->key));
    }
    /* Where both serve a node, they serve the same GPUs. */
    Supply supply = plugins.allocatable > 0 || pools.capacity == 0 ? plugins : pools;
    supply.used = fmin(supply.allocatable, plugins.used + pools.used);
    return supply;
}

double node_gpus_for(const Cluster *cluster, const ClusterNode *node, const Placement *placement)
{
    Supply supply = node_supply(cluster, node);
    if (supply.capacity == 0 && (!node->described || cluster->slices == READ_DENIED))
        return NAN;
    Vendor wanted = placement->workload ? placement->workload->resources.gpu_vendor : VENDOR_ANY;
    if (wanted && node_vendor(node) != wanted)
        return 0;
    if (array_length(placement->pod.claims) > 0)
        return cluster->slices < READ_SOME ? NAN : node->pools->len > 0 ? supply.allocatable : 0;
    EACH(const Offer, offer, node->offers)
        if (text_is(offer->resource, placement->pod.gpu_resource))
            return offer->allocatable;
    return placement->pod.gpu_resource ? 0 : supply.allocatable - supply.mig_devices;
}

Equipment node_equipment(const Cluster *cluster, const ClusterNode *node)
{
    Equipment has = { node->cpus,
                      node->memory,
                      node->disk,
                      NAN,
                      node->gpu_memory,
                      node->labels[LABEL_MODEL],
                      node->labels[LABEL_DRIVER] };
    Supply supply = node_supply(cluster, node);
    double count = node_label_number(node, LABEL_COUNT);
    if (supply.mig_devices > 0)
        has.gpus = count;
    else if (supply.capacity > 0)
        has.gpus = fmin(count, floor(supply.allocatable / fmax(1, node_label_number(node, LABEL_REPLICAS))));
    else if (node->described && cluster->slices != READ_DENIED)
        has.gpus = 0;
    EACH(const DevicePool, pool, node->pools) {
        has.gpu_model = pool->model ? pool->model : has.gpu_model;
        has.gpu_memory = fmin(has.gpu_memory, pool->memory);
        has.driver = has.driver ? has.driver : pool->driver;
    }
    Vendor wanted = cluster->needs->vendor;
    if (wanted && node_vendor(node) && node_vendor(node) != wanted)
        has.gpus = 0;
    return has;
}
