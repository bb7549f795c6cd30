/* Checks whether the nodes can take a suite's workloads. It uses needs_fit, as a run does when it refuses a
 * case. */
#include "check/rules/parts.h"

#include "base/text.h"
#include "kube/cluster/gpus.h"
#include "node/machine.h"

/* Whether anything is known of which nodes there are. */
static bool nodes_are_known(const Survey *survey)
{
    return survey->cluster ? survey->cluster->node_objects >= READ_SOME : survey->listed;
}

static bool is_for(const Node *node, const Placement *placement, const RuleInput *input)
{
    if (input->survey->local)
        return true;
    bool only_mentioned = node->kube && !node->kube->described;
    if (!placement_selects(placement, node) || (only_mentioned && nodes_are_known(input->survey)))
        return false;
    return !placement_is_free(placement) || !needs_gpu(&placement->needs) || only_mentioned ||
           node->gpus.vendor;
}

bool rules_select(const Node *node, const RuleInput *input)
{
    EACH(const Placement, placement, input->needs->placements)
        if (is_for(node, placement, input))
            return true;
    return false;
}

/* A run leaves the cases that do not fit not judged, and goes on with the others. */
static void judge_shortage(Subject *subject, const Needs *needs, const NodeFit *fit, const RuleInput *input)
{
    const Node *node = &subject->node;
    bool local = input->survey->local;
    if ((local && input->before_run) || subject_has(subject, LAYER_CAPACITY, HEALTH_FAIL))
        return;
    Health health = input->before_run ? HEALTH_WARN : HEALTH_FAIL;
    g_autoptr(Error) err = NULL;
    fit_refuse(fit, needs, node, "the node", &err);
    const char *why = node->gpus.why_fewer;
    if (!fit->few_gpus)
        subject_note(subject, LAYER_CAPACITY, health, "%s: %s", needs->workload->name, err->message);
    else
        subject_note(subject, LAYER_CAPACITY, health,
                     local ? "%s takes %ld GPU%s, and %.0f can be used%s%s"
                           : "%s takes %ld GPU%s, and it offers %.0f%s%s",
                     local ? "a workload" : needs->workload->name, needs->gpus, plural(needs->gpus),
                     fit->gpus, why ? ": " : "", why ?: "");
    subject_hint(subject, "%s",
                 fit->few_gpus && !node->gpus.hint
                     ? "use a machine with more GPUs, or pick other workloads with `seatrial run --only`"
                     : err->hint);
}

static void judge_other_pods(Subject *subject, const Needs *needs, const Cluster *cluster)
{
    Supply supply = node_supply(cluster, &subject->node);
    if (supply.used == 0 || (needs->workload && !needs_gpu(needs)) ||
        needs_fit(needs, &subject->node).few_gpus || subject_has(subject, LAYER_CAPACITY, HEALTH_FAIL) ||
        supply.allocatable - supply.used >= (double)MAX(1, needs->gpus))
        return;
    subject_note(subject, LAYER_CAPACITY, HEALTH_WARN, "other pods hold %s of its GPUs",
                 supply.used == supply.allocatable ? "all" : "too many");
    subject_hint(subject, "a run there would wait: 'kubectl describe node %s' lists them", subject->name);
}

static void judge_scheduling(Subject *subject, const Taint *taint, bool chosen, const RuleInput *input)
{
    const Suite *suite = input->needs->suite;
    if (subject->node.cordoned && !(suite && fleet_retests_node(&suite->fleet, subject->name))) {
        subject_note(subject, LAYER_SCHEDULING, HEALTH_WARN, "it is cordoned");
        subject_hint(subject, "when it is fit for work, run 'kubectl uncordon %s'", subject->name);
    } else if (taint && (chosen || (subject->node.gpus.vendor && input->gpus_matter))) {
        subject_note(subject, LAYER_SCHEDULING, HEALTH_WARN, "the taint %s keeps pods off it", taint->text);
        subject_hint(subject, "to run there, add it to the suite's pod.tolerations");
    } else if (taint) {
        subject_note(subject, LAYER_SCHEDULING, HEALTH_PASS, "the taint %s sets it aside", taint->text);
    }
}

void rules_judge_fit(Subject *subject, const RuleInput *input)
{
    const Node *node = &subject->node;
    const Cluster *cluster = input->survey->cluster;
    const Needs *most_gpus = NULL;
    const Taint *taint = NULL;
    bool chosen = false;
    EACH(const Placement, placement, input->needs->placements) {
        if (!is_for(node, placement, input))
            continue;
        const Needs *needs = &placement->needs;
        bool bound = input->survey->local || !placement_is_free(placement);
        NodeFit fit = needs_fit(needs, node);
        if (bound && fit_is_short(&fit))
            judge_shortage(subject, needs, &fit, input);
        else if (!most_gpus || needs->gpus > most_gpus->gpus)
            most_gpus = needs;
        if (cluster && needs->pod->network)
            rules_judge_network(subject, cluster, needs);
        rules_judge_rdma_offer(subject, needs);
        taint = taint ?: fit.taint;
        chosen |= bound;
        subject->open |= !bound && fit_is_whole(&fit);
    }
    if (cluster && most_gpus)
        judge_other_pods(subject, most_gpus, cluster);
    judge_scheduling(subject, taint, chosen, input);
    /* A fleet's RDMA ports are counted in its snapshots, which come later. */
    Require require = input->needs->require;
    const Suite *suite = input->needs->suite;
    if (input->before_run && suite && suite->fleet.enabled && !suite->fleet.skip_snapshots)
        require.rdma_ports = 0;
    /* `seatrial check` also applies `require:` to the nodes that have too few GPUs to be given the
     * workload. */
    if (chosen || subject->open || (!input->before_run && !node->cordoned && !taint))
        rules_judge_require(subject, &require);
}

/* Where only some objects were saved, a node that none of them mentions may still exist. */
static void judge_names(Subject *whole, const RuleInput *input)
{
    const Survey *survey = input->survey;
    bool known = nodes_are_known(survey);
    g_autoptr(GHashTable) missing = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const Placement, placement, input->needs->placements)
        EACH(char, name, placement->names ?: known ? NULL : placement->words) {
            const Node *node = survey_node(survey, name);
            if ((node && (!known || !node->kube || node->kube->described)) ||
                !g_hash_table_add(missing, name))
                continue;
            subject_note(whole, LAYER_NODE, survey->listed ? HEALTH_FAIL : HEALTH_UNVERIFIED,
                         "there is no node named %s%s", name, known ? "" : " in what was read");
            subject_hint(whole, "'%s' lists them", survey->cluster ? "kubectl get nodes" : "sinfo -N");
        }
}

static void judge_untaken(Subject *whole, const Placement *placement, const RuleInput *input)
{
    const Needs *needs = &placement->needs;
    const Node *best = survey_any_node(input->survey, placement);
    g_autofree char *gpus = g_strdup_printf(" with its %ld GPU%s", needs->gpus, plural(needs->gpus));
    bool why = needs_gpu(needs) && best->gpus.why_fewer, sliced = false;
    subject_note(whole, LAYER_SCHEDULING, HEALTH_FAIL, "no node can take %s%s%s%s", needs->workload->name,
                 needs_gpu(needs) ? gpus : "", why ? ": on the best, " : "", why ? best->gpus.why_fewer : "");
    if (!input->survey->cluster) {
        subject_hint(whole, "it needs one that is in service, and has its CPUs and GPUs%s%s", why ? "; " : "",
                     why ? best->gpus.hint : "");
        return;
    }
    EACH(const Node, node, input->survey->nodes)
        sliced |= node_is_sliced(node);
    subject_hint(whole,
                 "it needs one that is Ready, not cordoned, large enough, has no taint that pod.tolerations "
                 "lacks, and matches pod.node_selector%s",
                 needs_gpu(needs) && sliced ? "; MIG slices are asked for with pod.gpu_resource" : "");
}

static void judge_placement(Subject *whole, const Placement *placement, const RuleInput *input)
{
    bool matched = false, taken = false;
    EACH(const Node, node, input->survey->nodes) {
        if (taken || !is_for(node, placement, input))
            continue;
        NodeFit fit = needs_fit(&placement->needs, node);
        matched = true;
        taken = fit_is_whole(&fit);
    }
    if (placement->selector && !matched && !subject_has(whole, LAYER_NODE, HEALTH_FAIL)) {
        if (placement->words)
            subject_note(whole, LAYER_NODE, HEALTH_FAIL, "no node matches '%s', by name or by label",
                         placement->choice.selector);
        else
            subject_note(whole, LAYER_NODE, HEALTH_FAIL, "no node matches the selector");
        subject_hint(whole, "'kubectl get nodes --show-labels' lists their labels");
    } else if (placement_is_free(placement) && !placement->needs.workload && !matched) {
        subject_note(whole, LAYER_NODE, HEALTH_FAIL, "the cluster has no nodes");
    } else if (placement_is_free(placement) && placement->needs.workload && !taken) {
        judge_untaken(whole, placement, input);
    }
}

void rules_judge_placements(Subject *whole, const RuleInput *input)
{
    if (nodes_are_known(input->survey)) {
        EACH(const Placement, placement, input->needs->placements)
            judge_placement(whole, placement, input);
    } else if (whole->checkup->nodes->len == 0) {
        rules_judge_require(whole, &input->needs->require);
    }
    if (nodes_are_known(input->survey) || (input->survey->cluster && input->survey->cluster->objects))
        judge_names(whole, input);
}

/* Whether NODE counts as one more machine, given that several files may describe the same one. If there are
 * snapshots, only those count, since only they identify their machine. Otherwise the GPUs' reports count, and
 * so do the hosts that a launcher named. */
static bool is_another_machine(const Node *node, bool snapshots, GHashTable *names)
{
    const MachineDetails *machine = node->machine;
    return machine && (snapshots ? machine->cards != NULL : machine->driver || machine->launched) &&
           g_hash_table_add(names, (void *)node->name);
}

void rules_judge_node_count(Subject *whole, const RuleInput *input)
{
    const Survey *survey = input->survey;
    long wanted = input->needs->require.nodes, selected = 0, stated = 0, up = 0;
    /* If saved machines come with their cluster's objects, the objects are counted instead. */
    if (!wanted || (survey->local && !survey->listed))
        return;
    /* One machine does not fail this, so that the same suite can serve both a cluster's acceptance and each
     * node's own health check. */
    if (survey->local && survey->nodes->len <= 1 && wanted > 1) {
        subject_note(whole, LAYER_REQUIRE, HEALTH_UNKNOWN, "nodes: needs %ld, which one machine cannot show",
                     wanted);
        return;
    }
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    bool snapshots = false;
    EACH(const Node, node, survey->nodes)
        snapshots |= node->machine && node->machine->cards;
    EACH(const Node, node, survey->nodes) {
        if (!rules_select(node, input) || (survey->local && !is_another_machine(node, snapshots, names)))
            continue;
        bool has_state = !node->kube || node->kube->ready;
        selected++;
        stated += has_state;
        up += has_state && !node->down;
    }
    if (up >= wanted) {
        subject_note(whole, LAYER_REQUIRE, HEALTH_PASS, "nodes: needs %ld", wanted);
    } else if (!stated && !survey->listed) {
        subject_note(whole, LAYER_REQUIRE, HEALTH_UNVERIFIED,
                     "nodes: needs %ld, and nothing here says how many are up", wanted);
        subject_hint(whole, "check the cluster itself, or its 'kubectl get nodes -o json'");
    } else {
        subject_note(whole, LAYER_REQUIRE, HEALTH_FAIL, "nodes: needs %ld, and %ld of the %ld selected %s up",
                     wanted, up, selected, up == 1 ? "is" : "are");
        subject_hint(whole,
                     "look for nodes that are down or never joined, or change require.nodes in the suite");
    }
}
