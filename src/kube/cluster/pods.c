#include "kube/cluster/pods.h"

#include "base/text.h"
#include "kube/cluster/network.h"
#include "kube/cluster/parts.h"

#include <math.h>

/* Returns the GPUs that a pod with this SPEC holds, by resource. Init containers run one at a time and so do
 * not add up, unless they are sidecars. */
static json_t *gpu_limits(const Cluster *cluster, const json_t *spec)
{
    json_t *totals = json_object(), *container, *value;
    const char *resource;
    size_t i;
    for (int init = 0; init < 2; init++)
        json_array_foreach(json_object_get(spec, init ? "initContainers" : "containers"), i, container)
            json_object_foreach(json_at(container, "resources.limits"), resource, value) {
                if (!resource_vendor(cluster, resource) || !(object_amount(value) > 0))
                    continue;
                double before = json_number_value(json_object_get(totals, resource));
                bool in_turn = init && !json_object_get(container, "restartPolicy");
                json_object_set_new(
                    totals, resource,
                    json_real(in_turn ? fmax(before, object_amount(value)) : before + object_amount(value)));
            }
    return totals;
}

void cluster_add_operand(Cluster *cluster, const char *node, const Operand *operand)
{
    Operand *kept = pool_alloc(cluster->pool, sizeof *kept);
    *kept = (Operand){ operand->component,
                       cluster_text(cluster, operand->namespace),
                       cluster_text(cluster, operand->pod),
                       cluster_text(cluster, operand->trouble),
                       cluster_text(cluster, operand->stuck_in),
                       operand->failed };
    g_ptr_array_add(operand->component == &gpu_operator ? cluster->operator_pods
                    : node                              ? cluster_node(cluster, node)->kube->operands
                                                        : cluster->unplaced,
                    kept);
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
            operand->failed = text_is(reason, "CrashLoopBackOff") ||
                              json_figure_at(container, "state.terminated.exitCode") > 0 ||
                              json_figure_at(container, "lastState.terminated.exitCode") > 0;
            return;
        }
    if (!text_is(json_text_at(status, "phase"), "Running"))
        operand->trouble = json_text_at(status, "phase") ? json_text_at(status, "phase") : "not ready";
}

void cluster_add_pod(Cluster *cluster, json_t *object)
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
            node_resource(cluster, cluster_node(cluster, node), resource)->used += json_number_value(value);
    else if (json_object_size(limits) &&
             text_is(json_text_at(object, "status.reason"), "UnexpectedAdmissionError"))
        cluster_node(cluster, node)->kube->refused_pods++;
}

static long count_at(const json_t *object, const char *path)
{
    return (long)fmin(fmax(0, object_amount(json_at(object, path))), G_MAXINT);
}

void cluster_add_daemon_set(Cluster *cluster, json_t *object)
{
    json_auto_t *limits = gpu_limits(cluster, json_at(object, "spec.template.spec"));
    g_autoptr(GString) selector = g_string_new("pod-template-generation");
    const char *key;
    json_t *value;
    json_object_foreach(json_at(object, "spec.selector.matchLabels"), key, value)
        g_string_append_printf(selector, ",%s=%s", key, json_string_value(value) ?: "");
    DaemonSet *set = pool_alloc(cluster->pool, sizeof *set);
    *set = (DaemonSet){
        .namespace = cluster_text_at(cluster, object, "metadata.namespace"),
        .name = cluster_text_at(cluster, object, "metadata.name"),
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
