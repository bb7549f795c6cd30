#include "kube/cluster/network.h"

#include "base/text.h"
#include "kube/cluster/parts.h"
#include "model/network.h"

#define NIC_INFO "networking.gke.io/nic-info"
#define NETWORK_RESOURCE "networking.gke.io.networks/"

enum { POD_SUFFIX = sizeof "-abcde" - 1 };

static bool is_wanted(const Cluster *cluster, const char *set)
{
    EACH(const Placement, placement, cluster->needs->placements)
        if (placement->needs.pod->network && json_object_get(placement->needs.pod->network->daemon_sets, set))
            return true;
    return false;
}

void network_add_node(Cluster *cluster, Node *node, const json_t *object)
{
    if (!suite_needs_network(cluster->needs))
        return;
    const char *text = json_string_value(json_object_get(json_at(object, "metadata.annotations"), NIC_INFO));
    json_auto_t *nics = text ? json_parse("", text, NULL) : NULL;
    node->nics = (long)json_array_size(nics);
    node->kube->networks = pool_array(cluster->pool);
    const char *resource;
    json_t *amount;
    json_object_foreach(json_at(object, "status.allocatable"), resource, amount)
        if (g_str_has_prefix(resource, NETWORK_RESOURCE) && !g_str_has_suffix(resource, ".IP") &&
            (json_is_string(amount) ? !text_is(json_string_value(amount), "0")
                                    : json_number_value(amount) > 0))
            g_ptr_array_add(node->kube->networks,
                            (void *)cluster_text(cluster, resource + strlen(NETWORK_RESOURCE)));
}

static Daemon *daemon_new(Cluster *cluster, const char *set, const json_t *object, const char *spec)
{
    Daemon *daemon = pool_alloc(cluster->pool, sizeof *daemon);
    *daemon = (Daemon){ cluster_text(cluster, set),
                        cluster_text(cluster, json_text_at(object, "metadata.namespace")) };
    size_t i;
    json_t *container;
    json_array_foreach(json_at(json_at(object, spec), "initContainers"), i, container) {
        daemon->image = cluster_text(cluster, json_text_at(container, "image"));
        if (text_is(json_text_at(container, "name"), set))
            break;
    }
    return daemon;
}

void network_add_pod(Cluster *cluster, const json_t *object, const char *trouble)
{
    const char *name = json_text_at(object, "metadata.name"), *on = json_text_at(object, "spec.nodeName");
    g_autofree char *set = g_strndup(name, MAX(strlen(name), POD_SUFFIX) - POD_SUFFIX);
    if (!on || !is_wanted(cluster, set))
        return;
    Daemon *pod = daemon_new(cluster, set, object, "spec");
    pod->pod = cluster_text(cluster, name);
    pod->trouble = cluster_text(cluster, trouble);
    Node *node = cluster_node(cluster, on);
    node->kube->daemons = node->kube->daemons ?: pool_array(cluster->pool);
    g_ptr_array_add(node->kube->daemons, pod);
    if (!daemon_find(cluster->sample_pods, set))
        g_ptr_array_add(cluster->sample_pods, pod);
}

void network_add_set(Cluster *cluster, const json_t *object, const DaemonSet *set)
{
    cluster->sets = MAX(cluster->sets, READ_SOME);
    if (!is_wanted(cluster, set->name))
        return;
    Daemon *daemon = daemon_new(cluster, set->name, object, "spec.template.spec");
    daemon->selector = set->selector;
    if (set->desired == 0)
        daemon->trouble = "it selects no node";
    else if (set->ready < set->desired)
        daemon->trouble =
            pool_printf(cluster->pool, "%ld of its %ld pods are ready", set->ready, set->desired);
    /* During an update, its template does not say what a node has. */
    if (json_figure_at(object, "status.updatedNumberScheduled") != set->desired)
        daemon->image = NULL;
    g_ptr_array_add(cluster->daemons, daemon);
}

const Daemon *daemon_find(const GPtrArray *daemons, const char *set)
{
    const Daemon *found = NULL;
    EACH(const Daemon, daemon, daemons)
        if (text_is(daemon->set, set) && (!found || found->trouble))
            found = daemon;
    return found;
}
