#include "model/pod.h"

#include "model/network.h"

static json_t *join_maps(json_t *common, json_t *own, Pool *pool)
{
    json_t *joined = json_keep(pool, json_object());
    json_object_update(joined, common);
    json_object_update(joined, own);
    return joined;
}

static GPtrArray *join_lists(const GPtrArray *common, const GPtrArray *own, Pool *pool)
{
    GPtrArray *joined = pool_array(pool);
    EACH(void, item, common)
        g_ptr_array_add(joined, item);
    EACH(void, item, own)
        g_ptr_array_add(joined, item);
    return joined;
}

static const char **join_words(const char **common, const char **own, Pool *pool)
{
    GPtrArray *joined = pool_array(pool);
    for (; common && *common; common++)
        g_ptr_array_add(joined, (void *)*common);
    for (; own && *own; own++)
        g_ptr_array_add(joined, (void *)*own);
    g_ptr_array_add(joined, NULL);
    return (const char **)joined->pdata;
}

static PodSettings join_pods(const PodSettings *common, const PodSettings *own, Pool *pool)
{
    return (PodSettings){
        .node_selector = join_maps(common->node_selector, own->node_selector, pool),
        .tolerations = join_lists(common->tolerations, own->tolerations, pool),
        .runtime_class = own->runtime_class ?: common->runtime_class,
        .service_account = own->service_account ?: common->service_account,
        .pull_secrets = join_words(common->pull_secrets, own->pull_secrets, pool),
        .requests = join_maps(common->requests, own->requests, pool),
        .limits = join_maps(common->limits, own->limits, pool),
        .gpu_resource = own->gpu_resource ?: common->gpu_resource,
        .claims = join_lists(common->claims, own->claims, pool),
        .host_network = own->host_network || common->host_network,
        .privileged = own->privileged || common->privileged,
        .user = own->user ?: common->user,
        .labels = join_maps(common->labels, own->labels, pool),
        .annotations = join_maps(common->annotations, own->annotations, pool),
        .sidecars = join_lists(common->sidecars, own->sidecars, pool),
        .keep_results = own->keep_results ?: common->keep_results,
        .patch = own->patch,
        .network = own->network,
    };
}

PodSettings pod_settings_merge(const PodSettings *common, const PodSettings *own, Pool *pool)
{
    PodSettings joined = join_pods(common, own, pool);
    return own->network ? join_pods(&own->network->pod, &joined, pool) : joined;
}
