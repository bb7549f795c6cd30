#include "kube/cluster/dra.h"

#include "base/text.h"
#include "kube/cluster/parts.h"

#include <math.h>

/* A taint with the effect None only informs. */
static bool is_tainted(const json_t *device)
{
    size_t i;
    json_t *taint;
    json_array_foreach(json_at(device, "taints"), i, taint)
        if (!text_is(json_text_at(taint, "effect"), "None"))
            return true;
    return false;
}

static void count_device(Cluster *cluster, DevicePool *pool, const json_t *device)
{
    if (json_at(device, "basic")) /* v1beta1 */
        device = json_at(device, "basic");
    const char *type = json_text_at(device, "attributes.type.string");
    if (type && strstr(type, "mig")) {
        pool->mig_devices++;
        pool->fixed_mig_devices += !json_at(device, "consumesCounters");
    }
    if (type && (strstr(type, "mig") || strstr(type, "vfio")))
        return;
    const char *model = cluster_text_at(cluster, device, "attributes.productName.string");
    double memory = object_amount(json_at(device, "capacity.memory.value"));
    pool->tainted += is_tainted(device);
    pool->driver = cluster_text_at(cluster, device, "attributes.driverVersion.version");
    pool->memory = pool->gpus == 0 || !(memory >= pool->memory) ? memory : pool->memory;
    if (pool->gpus++ == 0 || !model)
        pool->model = model;
    else if (pool->model && !g_str_has_suffix(pool->model, model) && strlen(pool->model) < 200)
        pool->model = cluster_printf(cluster, "%s + %s", pool->model, model);
}

static const char *pool_key(Cluster *cluster, const char *driver, const char *pool)
{
    return cluster_printf(cluster, "%s/%s", driver ?: "", pool ?: "");
}

void cluster_add_slice(Cluster *cluster, json_t *object)
{
    const char *driver = json_text_at(object, "spec.driver"), *name = json_text_at(object, "spec.nodeName");
    const GpuVendor *vendor = NULL;
    EACH_GPU_VENDOR(each)
        vendor = text_is(driver, each->dra_driver) ? each : vendor;
    cluster->slices = MAX(cluster->slices, READ_SOME);
    if (!vendor || !name)
        return;
    DevicePool fresh = { pool_key(cluster, driver, json_text_at(object, "spec.pool.name")),   vendor,
                         json_integer_value(json_at(object, "spec.pool.generation")),         0,
                         json_integer_value(json_at(object, "spec.pool.resourceSliceCount")), .memory = NAN };
    Node *node = cluster_node(cluster, name);
    DevicePool *pool = NULL;
    EACH(DevicePool, known, node->kube->pools)
        if (known->key == fresh.key)
            pool = known;
    if (!pool)
        g_ptr_array_add(node->kube->pools, pool = pool_alloc(cluster->pool, sizeof *pool));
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

void cluster_add_claim(Cluster *cluster, json_t *object)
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
