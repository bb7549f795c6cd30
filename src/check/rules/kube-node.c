/* One node of a cluster, from its kubelet up to its device plugin. */
#include "check/rules/parts.h"

#include "base/text.h"
#include "kube/cluster/gpus.h"

#include <math.h>

/* The labels of NVIDIA's GPU Operator. */
#define LABEL_OPERANDS "nvidia.com/gpu.deploy.operands"
#define LABEL_DEPLOY_PLUGIN "nvidia.com/gpu.deploy.device-plugin"
#define LABEL_DEPLOY_DRIVER "nvidia.com/gpu.deploy.driver"
#define LABEL_MIG_STATE "nvidia.com/mig.config.state"
#define LABEL_UPGRADE_STATE "nvidia.com/gpu-driver-upgrade-state"
#define LABEL_WORKLOAD "nvidia.com/gpu.workload.config"

static bool broken_below(const Subject *subject, Layer layer)
{
    EACH(const Finding, finding, subject->findings)
        if (finding->layer <= layer && finding->health == HEALTH_FAIL)
            return true;
    return false;
}

static void judge_kubelet(Subject *subject, const Node *node)
{
    if (!node->kube->ready) {
        subject_note(subject, LAYER_NODE, HEALTH_UNKNOWN,
                     node->kube->described ? "it reports no state" : "its Node object was not read");
    } else if (!text_is(node->kube->ready, "True")) {
        subject_note(subject, LAYER_NODE, HEALTH_FAIL, "it is not Ready%s%s",
                     node->kube->ready_reason ? ": " : "",
                     node->kube->ready_reason ? node->kube->ready_reason : "");
        subject_hint(subject, "see 'kubectl describe node %s', and the kubelet's log there", node->name);
    } else {
        subject_note(subject, LAYER_NODE, HEALTH_PASS, "Ready");
    }
}

static void judge_hardware(Subject *subject, const Node *node, Supply supply)
{
    static const char hint[] = "look for Xid lines in the node's dmesg and its device plugin's log; drain "
                               "and reboot it, and replace the GPU if that recurs";
    double labelled = node->kube->labelled;
    if (supply.allocatable > 0 && supply.allocatable < supply.capacity) {
        subject_note(subject, LAYER_HARDWARE, HEALTH_FAIL, "only %.0f of its %.0f GPU devices are healthy",
                     supply.allocatable, supply.capacity);
        subject_hint(subject, hint);
    } else if (node->gpus.granted > 0 && node->gpus.granted < labelled) {
        subject_note(subject, LAYER_HARDWARE, HEALTH_FAIL, "it offers %.0f GPU%s, but its labels count %.0f",
                     node->gpus.granted, plural(node->gpus.granted), labelled);
        subject_hint(subject, hint);
    } else if (node->kube->sick) {
        subject_note(subject, LAYER_HARDWARE, HEALTH_FAIL, "AMD's exporter has marked a GPU unhealthy");
        subject_hint(subject,
                     "see 'amd-smi metric --ecc' on the node; drain it, and reset or replace the GPU");
    }
    if (node->kube->refused_pods > 0) {
        subject_note(subject, LAYER_HARDWARE, HEALTH_WARN,
                     "it has refused GPU pods with UnexpectedAdmissionError");
        subject_hint(
            subject,
            "that is normal just after a reboot; if new pods fail too, it has lost a GPU: reboot it");
    }
}

static void judge_labels(Subject *subject, const Node *node, const Cluster *cluster, bool works)
{
    if (text_is(node_label(node, LABEL_OPERANDS), "false") && !works) {
        subject_note(subject, LAYER_LABELS, HEALTH_FAIL,
                     "nvidia.com/gpu.deploy.operands=false keeps the GPU Operator off it");
        subject_hint(subject, "kubectl label node %s nvidia.com/gpu.deploy.operands-", node->name);
    } else if (node_label(node, LABEL_DEPLOY_PLUGIN) || node_label(node, LABEL_DEPLOY_DRIVER)) {
        subject_note(subject, LAYER_LABELS, HEALTH_PASS, "managed by the GPU Operator%s",
                     text_is(node_label(node, LABEL_DEPLOY_DRIVER), "pre-installed")
                         ? ", with the host's own driver"
                         : "");
    } else if (node_label(node, LABEL_GKE_ACCELERATOR)) {
        subject_note(subject, LAYER_LABELS, HEALTH_PASS, "managed by GKE");
    } else if (cluster->policy_state && node->kube->card == gpu_vendor_named("nvidia") && !works) {
        subject_note(subject, LAYER_LABELS, HEALTH_FAIL,
                     "it has an NVIDIA card, but the GPU Operator has not labelled it");
        subject_hint(subject, "see that the operator's own pod runs, and read its log");
    } else if (works && node->kube->described) {
        subject_note(subject, LAYER_LABELS, HEALTH_PASS, "%s",
                     node->kube->model ? "they name its GPU" : "none describes its GPUs, and none is needed");
    }
}

static const char *layer_fix(Layer layer)
{
    switch (layer) {
    case LAYER_DRIVER:
        return "a driver that does not build needs the kernel's headers or a precompiled image; one that "
               "does not load needs nouveau blacklisted";
    case LAYER_RUNTIME:
        return "the container runtime needs NVIDIA's toolkit, or a fresh CDI spec; 'system not yet "
               "initialized' means that Fabric Manager is not running";
    default:
        return "it names the cause";
    }
}

/* The operator's init containers each wait for a lower layer. */
static Layer layer_blamed(const Operand *operand)
{
    const char *stage = operand->stuck_in;
    if (text_is(stage, "driver-validation"))
        return LAYER_DRIVER;
    if (text_is(stage, "toolkit-validation") || text_is(stage, STAGE_CUDA) || text_is(stage, STAGE_UNKNOWN))
        return LAYER_RUNTIME;
    return text_is(stage, "plugin-validation") ? LAYER_PLUGIN : operand->component->layer;
}

void rules_judge_operand(Subject *subject, const Operand *operand, bool gpus_work)
{
    Layer layer = layer_blamed(operand);
    /* A node may offer its GPUs, and CUDA still not work in a pod. */
    bool fatal = operand->component->essential ||
                 (operand->failed && text_is(operand->stuck_in, STAGE_CUDA)) ||
                 (!gpus_work && layer != LAYER_OPERATOR);
    Health health = fatal ? HEALTH_FAIL : HEALTH_WARN;
    /* A pod that is only waiting for a broken lower layer adds nothing to that layer's finding. */
    if (!operand->trouble || (layer != operand->component->layer && broken_below(subject, layer)) ||
        (layer != LAYER_OPERATOR && subject_has(subject, layer, health)))
        return;
    if (operand->failed && text_is(operand->stuck_in, STAGE_CUDA))
        subject_note(subject, layer, health,
                     "CUDA does not work in a pod: the %s pod fails in " STAGE_CUDA " (%s)",
                     operand->component->title, operand->trouble);
    else if (operand->stuck_in)
        subject_note(subject, layer, health, "the %s pod is stuck in %s (%s)", operand->component->title,
                     operand->stuck_in, operand->trouble);
    else
        subject_note(subject, layer, health, "the %s pod is down (%s)", operand->component->title,
                     operand->trouble);
    subject_hint(subject, "read 'kubectl logs%s%s %s --all-containers': %s", operand->namespace ? " -n " : "",
                 operand->namespace ? operand->namespace : "", operand->pod, layer_fix(layer));
}

static void judge_operands(Subject *subject, const Node *node, bool works)
{
    for (Layer layer = LAYER_DRIVER; layer <= LAYER_OPERATOR; layer++)
        for (int own = 1; own >= 0; own--)
            EACH(const Operand, operand, node->kube->operands)
                if (layer_blamed(operand) == layer && own == (operand->component->layer == layer))
                    rules_judge_operand(subject, operand, works);
}

static bool runs(const Node *node, Layer layer)
{
    EACH(const Operand, operand, node->kube->operands)
        if (operand->component->layer == layer && !operand->trouble)
            return true;
    return false;
}

static void judge_driver(Subject *subject, const Node *node, Supply supply)
{
    const char *upgrade = node_label(node, LABEL_UPGRADE_STATE), *version = node->gpus.driver;
    if (text_is(upgrade, "upgrade-failed")) {
        subject_note(subject, LAYER_DRIVER, HEALTH_FAIL, "its driver upgrade failed");
        subject_hint(subject, "read the driver pod's log, mend the cause, then set the label "
                              "nvidia.com/gpu-driver-upgrade-state to upgrade-required");
    } else if (upgrade && g_str_has_suffix(upgrade, "-required")) {
        subject_note(subject, LAYER_DRIVER, HEALTH_WARN, "its driver is being upgraded (%s)", upgrade);
        subject_hint(subject, "wait until that is done: it evicts GPU pods");
    } else if (version && supply.mig_devices > 0 && supply.mig_devices < supply.allocatable &&
               version_compare(version, "570.124.06") >= 0 && version_compare(version, "570.158.01") <= 0) {
        subject_note(subject, LAYER_DRIVER, HEALTH_WARN,
                     "driver %s can leave pods Pending on a node with both MIG slices and whole GPUs",
                     version);
        subject_hint(subject, "use a driver outside 570.124.06 to 570.158.01");
    }
    if (subject_has(subject, LAYER_DRIVER, HEALTH_WARN))
        return;
    if (supply.allocatable > 0)
        subject_note(subject, LAYER_DRIVER, HEALTH_PASS, "%s",
                     version ? version : "it works, but no label gives its version");
    else if (runs(node, LAYER_DRIVER))
        subject_note(subject, LAYER_DRIVER, HEALTH_PASS, "its pod is ready");
    else
        subject_note(subject, LAYER_DRIVER, HEALTH_UNKNOWN, "nothing shows that it is loaded");
}

/* Returns the first taint that keeps a DaemonSet's pod off NODE, or NULL. A GPU stack's pods tolerate the
 * taints that mark GPU nodes. */
static const Taint *first_taint(const Node *node)
{
    EACH(const Taint, taint, node->taints)
        if (!taint->for_gpus)
            return taint;
    return NULL;
}

static void explain_no_gpus(Subject *subject, const Node *node, const Cluster *cluster, Supply supply)
{
    const GpuVendor *vendor = gpu_vendor_or_usual(node->gpus.vendor);
    const Taint *taint = first_taint(node);
    if (supply.capacity > 0) {
        subject_note(subject, LAYER_PLUGIN, HEALTH_FAIL, "none of its %.0f GPU devices can be allocated",
                     supply.capacity);
        subject_hint(subject, "the device plugin has stopped, or has found them all unhealthy: read its log");
    } else if (runs(node, LAYER_PLUGIN)) {
        subject_note(subject, vendor->cdi_kind ? LAYER_RUNTIME : LAYER_DRIVER, HEALTH_FAIL,
                     "the device plugin runs, but finds no GPU");
        subject_hint(subject, "%s", vendor->plugin_hint);
    } else if (cluster->slices == READ_DENIED && node->kube->resources->len == 0 &&
               !node_label(node, LABEL_DEPLOY_PLUGIN)) {
        subject_note(subject, LAYER_PLUGIN, HEALTH_UNVERIFIED,
                     "no device plugin offers its GPUs, and DRA could not be read");
    } else {
        subject_note(subject, LAYER_PLUGIN, HEALTH_FAIL, "it %s, but offers none",
                     node->kube->card ? "has a GPU" : "once had GPUs");
        if (taint)
            subject_hint(subject, "let the driver's and the plugin's DaemonSets tolerate %s", taint->text);
        else if (node_label(node, LABEL_GKE_ACCELERATOR) && !node_label(node, LABEL_DEPLOY_PLUGIN))
            subject_hint(subject,
                         "give its node pool gpu-driver-version=default, or apply GKE's driver installer");
        else if (cluster->pods == READ_NONE)
            subject_hint(subject, "to find the cause, also check the output of 'kubectl get "
                                  "pods,ds,resourceslices -A -o json'");
        else
            subject_hint(subject,
                         "see that a device plugin or a DRA driver has a pod on it, and read that pod's log");
    }
}

static void judge_plugin(Subject *subject, const Node *node, const Cluster *cluster, Supply supply)
{
    const char *mig = node_label(node, LABEL_MIG_STATE);
    if (mig && !text_is(mig, "success")) {
        subject_note(subject, LAYER_PLUGIN, text_is(mig, "failed") ? HEALTH_FAIL : HEALTH_WARN,
                     "its MIG configuration is in the state '%s'", mig);
        subject_hint(subject, "read the MIG manager's log: it cannot change a GPU that is in use");
    }
    EACH(const PluginResource, offer, node->kube->resources)
        if (offer->stale) {
            subject_note(subject, LAYER_PLUGIN, HEALTH_WARN, "it lists %s, of which none can be allocated",
                         offer->resource);
            subject_hint(subject, "the kubelet forgets a resource five minutes after a change of MIG or of "
                                  "sharing; if there was none, read the device plugin's log");
        }
    g_autoptr(GString) offered = g_string_new(NULL);
    EACH(const PluginResource, offer, node->kube->resources)
        if (offer->allocatable > 0)
            g_string_append_printf(offered, ", %.0f %s", offer->allocatable, offer->resource);
    EACH(const DevicePool, pool, node->kube->pools) {
        g_string_append_printf(offered, ", %.0f %s through DRA", pool->gpus ? pool->gpus : pool->mig_devices,
                               pool->gpus == 1 ? "GPU"
                               : pool->gpus    ? "GPUs"
                                               : "MIG devices");
        if (pool->slices < pool->slices_expected)
            subject_note(subject, LAYER_PLUGIN, HEALTH_WARN,
                         "only %lld of its %lld ResourceSlices were found", (long long)pool->slices,
                         (long long)pool->slices_expected);
    }
    if (subject_has(subject, LAYER_PLUGIN, HEALTH_FAIL))
        return;
    if (supply.allocatable > 0)
        subject_note(subject, LAYER_PLUGIN, HEALTH_PASS, "it offers %s", offered->str + 2);
    else if (!node->kube->described && runs(node, LAYER_PLUGIN))
        subject_note(subject, LAYER_PLUGIN, HEALTH_PASS, "its pod is ready");
    else if (node->kube->described && !broken_below(subject, LAYER_PLUGIN))
        explain_no_gpus(subject, node, cluster, supply);
}

static void judge_gpu_stack(Subject *subject, const Node *node, const Cluster *cluster)
{
    const char *use = node_label(node, LABEL_WORKLOAD);
    if (use && g_str_has_prefix(use, "vm-")) {
        subject_note(subject, LAYER_LABELS, HEALTH_WARN,
                     "its GPUs serve virtual machines (%s), not containers", use);
        return;
    }
    Supply supply = node_supply(cluster, node);
    bool works = supply.allocatable > 0;
    judge_hardware(subject, node, supply);
    judge_labels(subject, node, cluster, works);
    judge_operands(subject, node, works);
    judge_driver(subject, node, supply);
    if (runs(node, LAYER_RUNTIME) && !works && !node->kube->described &&
        !subject_has(subject, LAYER_RUNTIME, HEALTH_WARN))
        subject_note(subject, LAYER_RUNTIME, HEALTH_PASS, "the container toolkit's pod is ready");
    judge_plugin(subject, node, cluster, supply);
    double replicas = node->kube->replicas;
    if (works && replicas > 1) {
        subject_note(subject, LAYER_CAPACITY, HEALTH_WARN, "each GPU is shared among up to %.0f pods",
                     replicas);
        subject_hint(subject, "a benchmark there also measures its neighbours");
    }
}

void rules_judge_kube_node(Subject *subject, const RuleInput *input)
{
    const Node *node = &subject->node;
    judge_kubelet(subject, node);
    if (!node->down)
        rules_judge_conditions(subject, input);
    if (input->gpus_matter && !node->down &&
        (node->gpus.vendor || (!node->kube->described && node->kube->operands->len > 0)))
        judge_gpu_stack(subject, node, input->survey->cluster);
}
