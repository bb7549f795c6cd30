/* Checks whether a node can provide a workload's `network:`, and the RDMA devices that it asks for. */
#include "model/network.h"
#include "base/text.h"
#include "check/rules/parts.h"
#include "image/reference.h"
#include "kube/cluster/network.h"
#include "model/rdma.h"

/* Returns the DaemonSet NAME's pod on NODE, or the DaemonSet itself if none of its pods was read. Returns
 * NULL if that is missing or not ready. */
static const Daemon *judge_daemon(Subject *subject, const Node *node, const Cluster *cluster,
                                  const char *name, const char *manifest)
{
    bool by_pod = daemon_find(cluster->sample_pods, name);
    const Daemon *daemon = daemon_find(by_pod ? node->kube->daemons : cluster->daemons, name);
    if (!daemon && by_pod) {
        subject_note(subject, LAYER_NETWORK, HEALTH_FAIL, "%s has no pod on it", name);
        subject_hint(subject, "compare that DaemonSet's node affinity with the node's labels");
    } else if (!daemon && cluster->sets >= READ_SOME) {
        subject_note(subject, LAYER_NETWORK, HEALTH_FAIL, "the DaemonSet %s is not installed", name);
        subject_hint(subject, "kubectl apply -f %s", manifest);
    } else if (!daemon) {
        subject_note(subject, LAYER_NETWORK, HEALTH_UNVERIFIED, "whether %s runs on it is unknown", name);
        subject_hint(subject, "the check needs what 'kubectl get ds,pods -n kube-system -o json' gives");
    } else if (daemon->trouble) {
        subject_note(subject, LAYER_NETWORK, HEALTH_FAIL, "%s is not ready (%s)", name, daemon->trouble);
        subject_hint(subject, "see 'kubectl %s -n %s %s'", by_pod ? "logs --all-containers" : "describe ds",
                     daemon->namespace ?: "kube-system", daemon->pod ?: name);
    } else {
        subject_note(subject, LAYER_NETWORK, HEALTH_PASS, "%s is %s", name, by_pod ? "ready" : "rolled out");
        return daemon;
    }
    return NULL;
}

static void judge_pair(Subject *subject, const Network *network, const Daemon *installer)
{
    g_autoptr(Reference) plugin = installer->image ? reference_parse(installer->image, NULL) : NULL,
                         sidecar = reference_parse(network_sidecar(network)->image, NULL);
    const Release *release = plugin ? network_release(network, plugin->tag) : NULL;
    if (!plugin || !plugin->tag) {
        subject_note(subject, LAYER_NETWORK, HEALTH_UNVERIFIED, "the version of its NCCL plugin is unknown");
        subject_hint(subject, "it is the tag of the init container's image in the node's pod of %s",
                     installer->set);
    } else if (!sidecar || !sidecar->tag) {
        subject_note(subject, LAYER_NETWORK, HEALTH_UNVERIFIED, "the version of the sidecar is unknown");
        subject_hint(subject, "give its image a tag; a digest can follow that");
    } else if (!release) {
        subject_note(subject, LAYER_NETWORK, HEALTH_UNVERIFIED, "no sidecar is known for its NCCL plugin, %s",
                     plugin->tag);
        subject_hint(subject,
                     "take the pair from its release notes, and write network: {from: %s, plugin: %s, "
                     "releases: {%s: SIDECAR-TAG}}",
                     network->name, plugin->tag, plugin->tag);
    } else if (!text_is(release->sidecar, sidecar->tag)) {
        subject_note(subject, LAYER_NETWORK, HEALTH_FAIL, "its NCCL plugin %s needs the sidecar %s, not %s",
                     plugin->tag, release->sidecar, sidecar->tag);
        subject_hint(subject, "write network: {from: %s, plugin: %s}, or update %s", network->name,
                     plugin->tag, installer->set);
    } else {
        subject_note(subject, LAYER_NETWORK, HEALTH_PASS, "its NCCL plugin %s pairs with the sidecar %s",
                     plugin->tag, sidecar->tag);
    }
}

static void judge_nics(Subject *subject, const Node *node, const PodSettings *pod)
{
    json_auto_t *interfaces = network_interfaces(pod);
    g_autoptr(GString) missing = g_string_new(NULL);
    const char *interface;
    json_t *name;
    json_object_foreach(interfaces, interface, name)
        if (!g_ptr_array_find_with_equal_func(node->kube->networks, json_string_value(name), g_str_equal,
                                              NULL))
            g_string_append_printf(missing, ", %s", json_string_value(name));
    long wanted = pod->network->nics + pod->network->rdma_nics, named = (long)json_object_size(interfaces);
    long has = node->nics > 0 ? node->nics - 1 : (long)node->kube->networks->len;
    /* An extra NIC takes the PCI slot that is meant for a GPU's own NIC. */
    if (has > wanted || (node->nics > 0 && has < (named ?: wanted))) {
        subject_note(subject, LAYER_NETWORK, HEALTH_FAIL, "it has %ld NIC%s besides eth0, and %s takes %ld",
                     has, plural(has), pod->network->name, wanted);
        subject_hint(subject, "make its node pool again with exactly %ld --additional-node-network", wanted);
    } else if (missing->len > 0) {
        subject_note(subject, LAYER_NETWORK, HEALTH_FAIL, "it does not offer the Networks %s",
                     missing->str + 2);
        subject_hint(subject,
                     "'kubectl get networks' lists the cluster's: create these as 'seatrial provision "
                     "gke' does, or name others in the annotation networking.gke.io/interfaces");
    } else if (has < (named ?: wanted)) {
        subject_note(subject, LAYER_NETWORK, HEALTH_UNVERIFIED, "nothing shows how many NICs it has");
        subject_hint(subject, "GKE lists them on the node in a cluster made with --enable-multi-networking");
    } else if (wanted > 0) {
        subject_note(subject, LAYER_NETWORK, HEALTH_PASS, "it has %ld NIC%s besides eth0", has, plural(has));
    }
}

/* Several workloads usually have the same network. */
static void drop_repeats(GPtrArray *findings, guint first_new)
{
    for (guint i = findings->len; i-- > first_new;)
        for (guint old = 0; old < first_new; old++)
            if (text_is(((Finding *)findings->pdata[old])->message,
                        ((Finding *)findings->pdata[i])->message)) {
                g_ptr_array_remove_index(findings, i);
                break;
            }
}

void rules_judge_network(Subject *subject, const Cluster *cluster, const Needs *needs)
{
    const Network *network = needs->pod->network;
    guint earlier = subject->findings->len;
    const Node *node = &subject->node;
    double gpus = needs_fit(needs, node).gpus;
    if (gpus < network->gpus) {
        subject_note(subject, LAYER_NETWORK, HEALTH_FAIL, "it offers %.0f GPU%s, and %s takes %ld", gpus,
                     plural(gpus), network->name, network->gpus);
        subject_hint(subject, "compare 'lspci' with 'nvidia-smi -L' there, and read the device plugin's log");
    }
    if (node->kube->described && network->gpus)
        judge_nics(subject, node, needs->pod);
    const char *name;
    json_t *manifest;
    json_object_foreach(network->daemon_sets, name, manifest) {
        const Daemon *daemon = judge_daemon(subject, node, cluster, name, json_string_value(manifest));
        if (daemon && text_is(name, network->installer) && network->releases && network_sidecar(network))
            judge_pair(subject, network, daemon);
    }
    drop_repeats(subject->findings, earlier);
}

/* Node Feature Discovery, which NVIDIA's operators install, labels the nodes that have RDMA NICs. */
void rules_judge_rdma_offer(Subject *subject, const Needs *needs)
{
    const Node *node = &subject->node;
    guint earlier = subject->findings->len;
    if (needs->resources.rdma != RDMA_AUTO || !rdma_is_unoffered(needs, node) ||
        !text_is(node_label(node, "feature.node.kubernetes.io/rdma.capable"), "true"))
        return;
    subject_note(subject, LAYER_NETWORK, HEALTH_WARN,
                 "it has RDMA NICs, and offers pods no resource for them");
    subject_hint(subject, RDMA_INSTALL_PLUGIN);
    drop_repeats(subject->findings, earlier);
}
