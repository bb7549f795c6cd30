/* A cluster as a whole, and each node against its peers. */
#include "check/rules/rules.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

enum { MOST_COMPARED = 64 }; /* GPUs in a node */

/* What is usual among the nodes, selected or not. */
typedef struct {
    GHashTable *builds;  /* a kind of node, to how many have each number of GPUs */
    GHashTable *drivers; /* a version, to how many have it */
    const char *usual_driver;
} Norms;

static void norms_clear(Norms *norms)
{
    g_hash_table_unref(norms->builds);
    g_hash_table_unref(norms->drivers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Norms, norms_clear)

/* The counts of the nodes that are built like NODE, or NULL if its own count cannot be compared. */
static long *peers_of(Norms *norms, const ClusterNode *node, const Equipment *has)
{
    if (!(has->gpus >= 1 && has->gpus < MOST_COMPARED) || node_is_sliced(node))
        return NULL;
    g_autofree char *key =
        g_strdup_printf("%s/%s/%.0f", has->gpu_model ? has->gpu_model : "",
                        node->labels[LABEL_INSTANCE] ? node->labels[LABEL_INSTANCE] : "", has->cpus);
    long *counts = g_hash_table_lookup(norms->builds, key);
    if (!counts)
        g_hash_table_insert(norms->builds, g_steal_pointer(&key), counts = g_new0(long, MOST_COMPARED + 1));
    return counts;
}

static int driver_count(const Norms *norms, const char *version)
{
    return version ? GPOINTER_TO_INT(g_hash_table_lookup(norms->drivers, version)) : 0;
}

static Norms learn_norms(const Cluster *cluster)
{
    Norms norms = { g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                    g_hash_table_new(g_str_hash, g_str_equal) };
    EACH(const ClusterNode, node, cluster->nodes) {
        Equipment has = node_equipment(cluster, node);
        long *peers = peers_of(&norms, node, &has);
        if (peers)
            peers[(int)has.gpus]++;
        if (!has.driver || node_vendor(node) != VENDOR_NVIDIA)
            continue;
        int count = driver_count(&norms, has.driver) + 1,
            lead = count - driver_count(&norms, norms.usual_driver);
        g_hash_table_insert(norms.drivers, (void *)has.driver, GINT_TO_POINTER(count));
        if (lead > 0 || (lead == 0 && version_compare(has.driver, norms.usual_driver) > 0))
            norms.usual_driver = has.driver;
    }
    return norms;
}

/* A GPU that is lost at boot leaves labels and capacity in agreement, and shows only against other nodes. */
static void judge_count(Subject *subject, const long *peers)
{
    int own = (int)subject->equipment.gpus, usual = own;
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

static void judge_among_peers(Subject *subject, const ClusterNode *node, Norms *norms)
{
    const long *peers = peers_of(norms, node, &subject->equipment);
    if (peers && !subject_has(subject, LAYER_HARDWARE, HEALTH_FAIL))
        judge_count(subject, peers);
    const char *driver = subject->equipment.driver;
    if (driver && node_vendor(node) == VENDOR_NVIDIA && version_compare(driver, norms->usual_driver) != 0) {
        subject_note(subject, LAYER_DRIVER, HEALTH_WARN, "it has %s, where other nodes have %s", driver,
                     norms->usual_driver);
        subject_hint(subject, "results differ between drivers: bring the nodes to one version");
    }
}

/* What the selected nodes add up to. */
typedef struct {

    double allocatable, used;
    bool plugins, pools;
} Totals;

static void judge_stack(Subject *whole, const Cluster *cluster, bool any_offered)
{
    /* With nodes to look at, a failure is reported for the node that has it. */
    Health bad = cluster->nodes->len == 0 ? HEALTH_FAIL : HEALTH_WARN;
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
    EACH(const Operand, operand, cluster->unplaced)
        rules_judge_operand(whole, operand, false);
    if (cluster->unplaced->len > 0)
        subject_note(whole, LAYER_NODE, HEALTH_UNKNOWN, "%u pods of the GPU stack name no node",
                     cluster->unplaced->len);

    bool any_card = false;
    EACH(const ClusterNode, node, cluster->nodes)
        any_card |= node_vendor(node) != VENDOR_ANY;
    /* GKE installs its plugin in clusters that have no GPU, and an autoscaler may have removed them all. */
    Health idle = any_card || !cluster->node_objects || cluster->needs->gpus ? HEALTH_FAIL : HEALTH_WARN;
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

static void judge_free(Subject *whole, const Cluster *cluster, const Totals *totals)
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

void rules_judge_cluster(Checkup *checkup, const Cluster *cluster)
{
    const Needs *needs = cluster->needs;
    g_auto(Norms) norms = learn_norms(cluster);
    bool gpus_matter = needs->gpus || !needs->suite, any_offered = false;
    Totals totals = { 0 };
    EACH(const ClusterNode, node, cluster->nodes) {
        Supply supply = node_supply(cluster, node);
        any_offered |= supply.allocatable > 0;
        if (!rules_select(node, cluster))
            continue;
        Equipment equipment = node_equipment(cluster, node);
        Subject *subject = checkup_add_node(checkup, node->name, &equipment);
        rules_judge_node(subject, node, cluster);
        if (subject_has(subject, LAYER_NODE, HEALTH_FAIL))
            continue;
        if (gpus_matter)
            judge_among_peers(subject, node, &norms);
        rules_judge_fit(subject, node, cluster);
        totals.allocatable += supply.allocatable;
        totals.used += supply.used;
        totals.plugins |= supply.allocatable > 0 && node->offers->len > 0;
        totals.pools |= node->pools->len > 0;
    }
    if (gpus_matter)
        judge_stack(checkup->whole, cluster, any_offered);
    if (gpus_matter && totals.allocatable > 0)
        judge_free(checkup->whole, cluster, &totals);
    rules_judge_placements(checkup->whole, cluster);
}
