#include "kube/cluster/cluster.h"

#include "base/text.h"
#include "kube/cluster/dra.h"
#include "kube/cluster/nodes.h"
#include "kube/cluster/parts.h"
#include "kube/cluster/pods.h"

Cluster *cluster_new(const SuiteNeeds *needs)
{
    Pool *pool = needs->pool;
    Cluster *cluster = pool_alloc(pool, sizeof *cluster);
    *cluster = (Cluster){
        .needs = needs,
        .survey = survey_new(pool),
        .daemon_sets = pool_array(pool),
        .unplaced = pool_array(pool),
        .operator_pods = pool_array(pool),
        .daemons = pool_array(pool),
        .sample_pods = pool_array(pool),
        .seen = pool_text_table(pool),
        .claimed = pool_text_table(pool),
        .runtime_classes = pool_text_table(pool),
        .texts = pool_keep(pool, g_string_chunk_new(4096), (GDestroyNotify)g_string_chunk_free),
        .pool = pool,
    };
    cluster->survey->cluster = cluster;
    return cluster;
}

/* False if an object of that KIND and name came before. */
static bool is_new_object(Cluster *cluster, const char *kind, const json_t *object)
{
    return g_hash_table_add(cluster->seen,
                            (void *)cluster_printf(cluster, "%s/%s/%s", kind,
                                                   json_text_at(object, "metadata.namespace") ?: "",
                                                   json_text_at(object, "metadata.name")));
}

static void add_policy(Cluster *cluster, json_t *object)
{
    /* Kyverno has a kind of the same name. */
    if (!strstr(json_text_at(object, "apiVersion") ?: "", "kyverno"))
        cluster->policy_state = cluster_text(cluster, json_text_at(object, "status.state") ?: "");
}

static void add_runtime_class(Cluster *cluster, json_t *object)
{
    g_hash_table_add(cluster->runtime_classes, (void *)cluster_text_at(cluster, object, "metadata.name"));
}

void cluster_add(Cluster *cluster, json_t *object)
{
    /* The items of a list from the server have no kind, and are known by a field. */
    static const struct {
        const char *kind, *field;
        void (*add)(Cluster *, json_t *);
    } kinds[] = {
        { "Pod", "spec.containers", cluster_add_pod },
        { "Node", "status.daemonEndpoints", cluster_add_node },
        { "Node", "status.allocatable", cluster_add_node },
        { "DaemonSet", "status.desiredNumberScheduled", cluster_add_daemon_set },
        { "ResourceSlice", "spec.pool", cluster_add_slice },
        { "ResourceClaim", "spec.devices.requests", cluster_add_claim },
        { "RuntimeClass", "handler", add_runtime_class },
        { "ClusterPolicy", NULL, add_policy },
        { "GPUCluster", NULL, add_policy },
    };
    const char *kind = json_text_at(object, "kind");
    for (size_t i = 0; json_text_at(object, "metadata.name") && i < G_N_ELEMENTS(kinds); i++)
        if (kind ? !g_ascii_strcasecmp(kind, kinds[i].kind)
                 : kinds[i].field && json_at(object, kinds[i].field)) {
            cluster->objects++;
            if (is_new_object(cluster, kinds[i].kind, object))
                kinds[i].add(cluster, object);
            return;
        }
}
