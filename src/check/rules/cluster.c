/* A cluster as a whole, and each node against its peers. */
#include "check/rules/parts.h"

#include "base/quantity.h"
#include "base/text.h"
#include "kube/cluster/gpus.h"

#include <math.h>

enum { MOST_COMPARED = 64 }; /* GPUs in a node */

/* What is usual among the nodes, selected or not. */
typedef struct {
    GHashTable *builds;  /* from a kind of node to its count of nodes for each number of GPUs */
    GHashTable *drivers; /* from a version to the number of nodes that have it */
    const char *usual_driver;
} Norms;

static void norms_clear(Norms *norms)
{
    g_hash_table_unref(norms->builds);
    g_hash_table_unref(norms->drivers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Norms, norms_clear)

/* Returns the counts for the nodes that are built like NODE, indexed by their number of GPUs. Returns NULL if
 * NODE's own number cannot be compared. */
static long *peers_of(Norms *norms, const Node *node)
{
    if (!(node->gpus.granted >= 1 && node->gpus.granted < MOST_COMPARED) || node_is_sliced(node))
        return NULL;
    g_autofree char *key = g_strdup_printf("%s/%s/%.0f", node->gpus.model ?: "",
                                           node_label(node, LABEL_INSTANCE_TYPE) ?: "", node->cpus);
    long *counts = g_hash_table_lookup(norms->builds, key);
    if (!counts)
        g_hash_table_insert(norms->builds, g_steal_pointer(&key), counts = g_new0(long, MOST_COMPARED + 1));
    return counts;
}

static int driver_count(const Norms *norms, const char *version)
{
    return version ? GPOINTER_TO_INT(g_hash_table_lookup(norms->drivers, version)) : 0;
}

/* Versions are compared for one vendor only, since those of different ones have nothing in common. */
static const char *compared_driver(const Node *node)
{
    return node->gpus.vendor == gpu_vendor_or_usual(NULL) ? node->gpus.driver : NULL;
}

static Norms learn_norms(const Cluster *cluster)
{
    Norms norms = { g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                    g_hash_table_new(g_str_hash, g_str_equal) };
    EACH(const Node, node, cluster->survey->nodes) {
        const char *driver = compared_driver(node);
        long *peers = peers_of(&norms, node);
        if (peers)
            peers[(int)node->gpus.granted]++;
        if (!driver)
            continue;
        int count = driver_count(&norms, driver) + 1, lead = count - driver_count(&norms, norms.usual_driver);
        g_hash_table_insert(norms.drivers, (void *)driver, GINT_TO_POINTER(count));
        if (lead > 0 || (lead == 0 && version_compare(driver, norms.usual_driver) > 0))
            norms.usual_driver = driver;
    }
    return norms;
}

/* A GPU that is lost at boot leaves labels and capacity in agreement, and shows only against other nodes. */
static void judge_count(Subject *subject, const long *peers)
{
    int own = (int)subject->node.gpus.granted, usual = own;
    for (int count = own + 1; count < MOST_COMPARED; count++)
        if (peers[count] >= peers[usual])
            usual = count;
    bool odd = own > 1 && own % 2 == 1;
    usual = odd && peers[own + 1] ? own + 1 : usual;
    if (usual > own)
        subject_note(subject, LAYER_HARDWARE, odd ? HEALTH_FAIL : HEALTH_WARN,
                     "it has %d GPU%s, where nodes like it have %d", own, plural(own), usual);
    else if (own == 7)
        subject_note(subject, LAYER_HARDWARE, HEALTH_WARN,
                     "it has 7 GPUs, which suggests that one of 8 is lost");
    else
        return;
    subject_hint(subject,
                 "unless it was built so, compare 'lspci' with 'nvidia-smi -L' there, and reboot it");
}

static void judge_among_peers(Subject *subject, const Node *node, Norms *norms)
{
    const long *peers = peers_of(norms, node);
    if (peers && !subject_has(subject, LAYER_HARDWARE, HEALTH_FAIL))
        judge_count(subject, peers);
    const char *driver = compared_driver(node);
    if (driver && version_compare(driver, norms->usual_driver) != 0) {
        subject_note(subject, LAYER_DRIVER, HEALTH_WARN, "it has %s, where other nodes have %s", driver,
                     norms->usual_driver);
        subject_hint(subject, "results differ between drivers: bring the nodes to one version");
    }
}

/* What the selected nodes add up to. */
typedef struct {
    double allocatable, used;
    bool plugins, pools;
} ClusterTotals;

static void judge_stack(Subject *whole, const Cluster *cluster, bool gpus_asked, bool any_offered)
{
    /* With nodes to look at, a failure is reported for the node that has it. */
    Health bad = cluster->survey->nodes->len == 0 ? HEALTH_FAIL : HEALTH_WARN;
    const char *state = cluster->policy_state;
    if (state) {
        subject_note(whole, LAYER_OPERATOR, text_is(state, "ready") ? HEALTH_PASS : bad,
                     "the GPU Operator reports '%s'", state);
        if (!text_is(state, "ready"))
            subject_hint(whole, "look for pods that are not ready in the operator's namespace");
    }
    long plugins = 0, wanted = 0, sets = 0, short_sets = 0;
    EACH(const DaemonSet, set, cluster->daemon_sets) {
        if (!set->component)
            continue;
        sets += set->desired > 0;
        plugins += set->component->layer == LAYER_PLUGIN;
        wanted += set->component->layer == LAYER_PLUGIN && set->desired > 0;
        if (set->ready >= set->desired)
            continue;
        short_sets++;
        subject_note(whole, set->component->layer, set->component->essential ? bad : HEALTH_WARN,
                     "%ld of the %ld pods of %s are ready", set->ready, set->desired, set->name);
    }
    if (sets > 0 && short_sets == 0)
        subject_note(whole, LAYER_OPERATOR, HEALTH_PASS, "the GPU stack's DaemonSets are rolled out");
    guint ready = 0;
    EACH(const Operand, operand, cluster->unplaced) {
        rules_judge_operand(whole, operand, false);
        ready += !operand->trouble;
    }
    EACH(const Operand, operand, cluster->operator_pods)
        rules_judge_operand(whole, operand, false);
    if (ready > 0 && ready == cluster->unplaced->len && sets == 0 &&
        !subject_has(whole, LAYER_OPERATOR, HEALTH_WARN))
        subject_note(whole, LAYER_OPERATOR, HEALTH_PASS, "the GPU stack's pods are ready");
    if (cluster->unplaced->len > 0)
        subject_note(whole, LAYER_NODE, HEALTH_UNKNOWN, "%u pods of the GPU stack name no node",
                     cluster->unplaced->len);

    bool any_card = false;
    EACH(const Node, node, cluster->survey->nodes)
        any_card |= node->gpus.vendor != NULL;
    /* GKE installs its plugin in clusters that have no GPU, and an autoscaler may have removed them all. */
    Health idle = any_card || !cluster->node_objects || gpus_asked ? HEALTH_FAIL : HEALTH_WARN;
    if (plugins > 0 && wanted == 0 && !any_offered) {
        subject_note(whole, LAYER_LABELS, idle, "the device plugin's DaemonSet selects no node");
        subject_hint(whole,
                     "if there are GPU nodes, run Node Feature Discovery to label them, and let it and the "
                     "plugin tolerate their taints");
    } else if (wanted > 0 && cluster->node_objects && !any_card) {
        subject_note(whole, LAYER_RUNTIME, idle, "a device plugin is deployed, but no node offers a GPU");
        subject_hint(whole,
                     "read the plugin's log; for 'could not load NVML', run 'nvidia-ctk runtime configure' "
                     "on the GPU nodes and make that runtime the default");
    }
}

static void judge_free(Subject *whole, const Cluster *cluster, const ClusterTotals *totals)
{
    Coverage known =
        MIN(totals->plugins ? cluster->pods : READ_ALL, totals->pools ? cluster->claims : READ_ALL);
    Figure all = number_exact(totals->allocatable);
    if (known < READ_SOME)
        subject_note(whole, LAYER_CAPACITY, HEALTH_UNKNOWN,
                     "GPU devices: %s allocatable; without the %s, how many are free is unknown", all.text,
                     totals->plugins && cluster->pods < READ_SOME ? "pods" : "ResourceClaims");
    else
        subject_note(whole, LAYER_CAPACITY, HEALTH_PASS, "GPU devices: %s allocatable, %s%s free", all.text,
                     known == READ_ALL ? "" : "at most ",
                     number_exact(totals->allocatable - totals->used).text);
}

static void judge_gpus(Checkup *checkup, const RuleInput *input)
{
    const Cluster *cluster = input->survey->cluster;
    g_auto(Norms) norms = learn_norms(cluster);
    bool any_offered = false;
    EACH(const Node, node, input->survey->nodes)
        any_offered |= node_supply(cluster, node).allocatable > 0;
    ClusterTotals totals = { 0 };
    EACH(Subject, subject, checkup->nodes) {
        const Node *node = subject->node.kube ? survey_node(input->survey, subject->node.name) : NULL;
        if (!node || node->down)
            continue;
        judge_among_peers(subject, node, &norms);
        Supply supply = node_supply(cluster, node);
        totals.allocatable += supply.allocatable;
        totals.used += supply.used;
        totals.plugins |= supply.allocatable > 0 && node->kube->resources->len > 0;
        totals.pools |= node->kube->pools->len > 0;
    }
    judge_stack(checkup->whole, cluster, input->gpus_asked, any_offered);
    if (totals.allocatable > 0)
        judge_free(checkup->whole, cluster, &totals);
}

static void judge_runtime_classes(Subject *whole, const Cluster *cluster, const SuiteNeeds *needs)
{
    EACH(const Placement, placement, needs->placements) {
        const char *class = placement->needs.pod->runtime_class;
        if (class && cluster->classes == READ_ALL &&
            !g_hash_table_contains(cluster->runtime_classes, class) &&
            !subject_has(whole, LAYER_RUNTIME, HEALTH_FAIL)) {
            subject_note(whole, LAYER_RUNTIME, HEALTH_FAIL, "there is no RuntimeClass named %s", class);
            subject_hint(whole, "create it, or take out pod.runtime_class: with CDI, a pod needs none");
        }
    }
}

void rules_judge_cluster(Checkup *checkup, const RuleInput *input)
{
    const Cluster *cluster = input->survey->cluster;
    if (input->gpus_matter)
        judge_gpus(checkup, input);
    judge_runtime_classes(checkup->whole, cluster, input->needs);
    if (suite_needs_network(input->needs) && cluster->node_objects < READ_SOME)
        subject_note(checkup->whole, LAYER_NETWORK, HEALTH_UNVERIFIED,
                     "without the Node objects, the NICs are unknown");
}
