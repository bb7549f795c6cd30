/* Whether a cluster's nodes can take a suite's workloads. */
#include "check/rules/rules.h"

#include "base/text.h"

#include <math.h>

static bool is_for(const ClusterNode *node, const Cluster *cluster, guint index)
{
    const Placement *placement = cluster->needs->placements->pdata[index];
    const Fit *fit = &node->fits[index];
    if (!fit->admitted || (cluster->node_objects >= READ_SOME && !node->described))
        return false;
    /* A run leaves the control plane out of what a selector matches. */
    if (placement->selector && placement->workload && fit->taint)
        return !g_str_has_prefix(fit->taint, "node-role.kubernetes.io/control-plane") &&
               !g_str_has_prefix(fit->taint, "node-role.kubernetes.io/master");
    return !placement->anywhere || placement->gpus == 0 || !node->described || node_vendor(node);
}

/* Whether nothing is known that keeps the pod off. */
static bool can_take(const ClusterNode *node, const Cluster *cluster, guint index)
{
    const Placement *placement = cluster->needs->placements->pdata[index];
    return is_for(node, cluster, index) && !node->cordoned && !node->fits[index].taint &&
           (!node->ready || text_is(node->ready, "True")) &&
           !(node_gpus_for(cluster, node, placement) < placement->gpus);
}

bool rules_select(const ClusterNode *node, const Cluster *cluster)
{
    for (guint i = 0; i < cluster->needs->placements->len; i++)
        if (is_for(node, cluster, i))
            return true;
    return false;
}

static void judge_gpus(Subject *subject, const ClusterNode *node, const Cluster *cluster,
                       const Placement *placement)
{
    Supply supply = node_supply(cluster, node);
    double offered = node_gpus_for(cluster, node, placement);
    if (subject_has(subject, LAYER_CAPACITY, HEALTH_FAIL))
        return;
    if (offered < placement->gpus && !placement->anywhere) {
        subject_note(subject, LAYER_CAPACITY, cluster->needs->before_run ? HEALTH_WARN : HEALTH_FAIL,
                     "%s takes %ld GPU%s, and it offers %.0f", placement->workload->name, placement->gpus,
                     plural(placement->gpus), offered);
        subject_hint(subject, supply.mig_devices > 0 ? "name one of its MIG resources in pod.gpu_resource"
                                                     : "choose other nodes, or lower resources.gpus");
    } else if (supply.used > 0 && (placement->gpus || !placement->workload) && offered >= placement->gpus &&
               supply.allocatable - supply.used < MAX(1, placement->gpus)) {
        subject_note(subject, LAYER_CAPACITY, HEALTH_WARN, "other pods hold %s of its GPUs",
                     supply.used == supply.allocatable ? "all" : "too many");
        subject_hint(subject, "a run there would wait: 'kubectl describe node %s' lists them", node->name);
    }
}

void rules_judge_fit(Subject *subject, const ClusterNode *node, const Cluster *cluster)
{
    const Placement *hungriest = NULL;
    const char *taint = NULL;
    bool chosen = false;
    EACH(const Placement, placement, cluster->needs->placements) {
        if (!is_for(node, cluster, placement_index))
            continue;
        if (!placement->anywhere && node_gpus_for(cluster, node, placement) < placement->gpus)
            judge_gpus(subject, node, cluster, placement);
        else if (!hungriest || placement->gpus > hungriest->gpus)
            hungriest = placement;
        if (placement->pod.network)
            rules_judge_network(subject, node, cluster, placement);
        taint = taint ? taint : node->fits[placement_index].taint;
        chosen |= !placement->anywhere;
        subject->open |= placement->anywhere && can_take(node, cluster, placement_index);
    }
    if (hungriest)
        judge_gpus(subject, node, cluster, hungriest);

    if (node->cordoned) {
        subject_note(subject, LAYER_SCHEDULING, HEALTH_WARN, "it is cordoned");
        subject_hint(subject, "when it is fit for work, run 'kubectl uncordon %s'", node->name);
    } else if (taint && (chosen || (node_vendor(node) && (cluster->needs->gpus || !cluster->needs->suite)))) {
        subject_note(subject, LAYER_SCHEDULING, HEALTH_WARN, "the taint %s keeps pods off it", taint);
        subject_hint(subject, "to run there, add it to the suite's pod.tolerations");
    } else if (taint) {
        subject_note(subject, LAYER_SCHEDULING, HEALTH_PASS, "the taint %s sets it aside", taint);
    }
    /* A check also holds the nodes that have too few GPUs to be given the pod. */
    if (chosen || subject->open || (!cluster->needs->before_run && !node->cordoned && !taint))
        rules_judge_require(subject, &cluster->needs->require);
}

static void judge_names(Subject *whole, const Cluster *cluster)
{
    json_auto_t *missing = json_object();
    EACH(const Placement, placement, cluster->needs->placements) {
        GHashTableIter names;
        g_hash_table_iter_init(&names, placement->names);
        for (void *name; g_hash_table_iter_next(&names, &name, NULL);) {
            const ClusterNode *node = g_hash_table_lookup(cluster->by_name, name);
            if ((node && node->described) || json_object_get(missing, name))
                continue;
            json_object_set_new(missing, name, json_null());
            subject_note(whole, LAYER_NODE,
                         cluster->node_objects == READ_ALL ? HEALTH_FAIL : HEALTH_UNVERIFIED,
                         "there is no node named %s", (char *)name);
            subject_hint(whole, "'kubectl get nodes' lists them");
        }
    }
}

static void judge_placement(Subject *whole, const Cluster *cluster, guint index)
{
    const Placement *placement = cluster->needs->placements->pdata[index];
    bool matched = false, taken = false, sliced = false;
    EACH(const ClusterNode, node, cluster->nodes) {
        matched |= is_for(node, cluster, index);
        taken = taken || can_take(node, cluster, index);
        sliced |= node_is_sliced(node);
    }
    if (placement->selector && !matched && !subject_has(whole, LAYER_NODE, HEALTH_FAIL)) {
        subject_note(whole, LAYER_NODE, HEALTH_FAIL, "no node matches the selector");
        subject_hint(whole, "'kubectl get nodes --show-labels' lists their labels");
    } else if (placement->anywhere && !placement->workload && !matched) {
        subject_note(whole, LAYER_NODE, HEALTH_FAIL, "the cluster has no nodes");
    } else if (placement->anywhere && placement->workload && !taken) {
        g_autofree char *gpus =
            g_strdup_printf(" with its %ld GPU%s", placement->gpus, plural(placement->gpus));
        subject_note(whole, LAYER_SCHEDULING, HEALTH_FAIL, "no node can take %s%s", placement->workload->name,
                     placement->gpus ? gpus : "");
        subject_hint(whole,
                     "it needs one that is Ready, not cordoned, has no taint that pod.tolerations lacks, and "
                     "matches pod.node_selector%s",
                     placement->gpus && sliced ? "; MIG slices are asked for with pod.gpu_resource" : "");
    }
}

void rules_judge_placements(Subject *whole, const Cluster *cluster)
{
    EACH(const Placement, placement, cluster->needs->placements) {
        const char *class = placement->pod.runtime_class;
        if (class && cluster->classes == READ_ALL &&
            !g_hash_table_contains(cluster->runtime_classes, class) &&
            !subject_has(whole, LAYER_RUNTIME, HEALTH_FAIL)) {
            subject_note(whole, LAYER_RUNTIME, HEALTH_FAIL, "there is no RuntimeClass named %s", class);
            subject_hint(whole, "create it, or take out pod.runtime_class: with CDI, a pod needs none");
        }
        if (cluster->node_objects >= READ_SOME)
            judge_placement(whole, cluster, placement_index);
    }
    if (cluster->needs->networks && cluster->node_objects < READ_SOME)
        subject_note(whole, LAYER_NETWORK, HEALTH_UNVERIFIED,
                     "without the Node objects, the NICs are unknown");
    if (cluster->node_objects >= READ_SOME)
        judge_names(whole, cluster);
    else if (whole->checkup->nodes->len == 0)
        rules_judge_require(whole, &cluster->needs->require);
}
