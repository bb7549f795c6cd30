/* The conditions that kubelets, clouds and problem detectors put on a Kubernetes node. Some are True when all
 * is well, and others when it is not. */
#include "check/rules/parts.h"

#include "base/text.h"

typedef struct {
    const char *types;   /* a pattern for the whole of the type */
    const char *trouble; /* the status that means trouble, or NULL if none does */
    Layer layer;
    Health health;
    bool of_gpus; /* for a suite that uses no GPUs, it only warns */
    const char *hint;
} ConditionRule;

#define MEND_GPU "drain it, read its dmesg and 'nvidia-smi -q', and reset or replace the GPU"
#define MEND_PART "drain it, and have the part looked at: 'kubectl describe node' has the monitor's events"
#define MEND_HOST "drain it, read its dmesg and journal, and reboot or replace it"
#define WATCH "a run there may be disturbed: see 'kubectl describe node'"

/* The words from which the meaning of an unknown type is guessed. */
#define GPU_WORD "(?=.*(?i:gpu|xid|nvlink|nvswitch|nvidia|accelerat))"
#define PART_WORD "(?=.*((?i:hardware|rdma|infiniband|pcie)|E(cc|CC)|IB[A-Z]|MachineCheck))"
#define BAD_WORD                                                                                             \
    ".*(Error|Fail|Fault|Fatal|Problem|Issue|Unhealthy|Unavailable|Not(Ready|Healthy)|Missing|Lost|Down|"    \
    "Inactive|Flap|Corrupt|Degraded|Broken|Dead|Hung|Critical|Abnormal|Offline|ResetRequired).*"
#define GOOD_WORD ".*(?<!Not)(Ready|Healthy|Available|O[Kk])"

/* The first row whose pattern matches decides. */
static const ConditionRule rules[] = {
    /* The kubelet, and network plugins such as Calico. */
    { ".*Pressure.*|NetworkUnavailable|OutOfDisk", "True", LAYER_NODE, HEALTH_WARN, false,
      "pods may be refused or evicted: see 'kubectl describe node'" },
    /* Roles and notices: k3s and RKE2, then GKE. */
    { "EtcdIsVoter|Deprecated.*|SysctlChanged|Swap|UnsupportedEBPFPrograms|DPv2Migration.*" },
    /* Maintenance that is to come: AKS, NVSentinel and others. */
    { ".*Scheduled|.*Maintenance.*", "True", LAYER_SCHEDULING, HEALTH_WARN, false, WATCH },

    /* node-problem-detector's own configurations, with what GKE and AKS add to them. */
    { "CperHardwareErrorFatal|DiskBadBlock", "True", LAYER_HARDWARE, HEALTH_FAIL, false, MEND_PART },
    { "KernelDead[Ll]ock|Read[Oo]nly(Root)?File[Ss]ystem|XfsShutdown|FilesystemCorruptionProblem|"
      "CorruptDockerOverlay2|(Kubelet|ContainerRuntime)(Unhealthy|Problem)",
      "True", LAYER_NODE, HEALTH_FAIL, false, MEND_HOST },
    { "Frequent.*|KubeProxyUnhealthy|NTPProblem|ResourceExhausted", "True", LAYER_NODE, HEALTH_WARN, false,
      WATCH },

    /* EKS's node monitoring agent. */
    { "AcceleratedHardwareReady", "False", LAYER_HARDWARE, HEALTH_FAIL, true, MEND_GPU },
    { "(Kernel|Storage|Networking|ContainerRuntime)Ready", "False", LAYER_NODE, HEALTH_FAIL, false,
      MEND_HOST },

    /* GKE's device plugin, then AKS. */
    { "XidCriticalError|(GPU)?XIDErrors|GPUMissing|GPUClockThrottling|NVLinkStatusInactive", "True",
      LAYER_HARDWARE, HEALTH_FAIL, true, MEND_GPU },
    { "IBLinkFlapping", "True", LAYER_HARDWARE, HEALTH_FAIL, false, MEND_PART },
    { "UnhealthyNvidiaDevicePlugin", "True", LAYER_PLUGIN, HEALTH_FAIL, true,
      "read the device plugin's log" },

    /* NVSentinel, which makes a condition only of what it holds to be fatal. AKS watches DCGM too. */
    { "GpuDcgmConnectivityFailure|UnhealthyNvidiaDCGM.*", "True", LAYER_HARDWARE, HEALTH_UNVERIFIED, true,
      "its monitor cannot see the GPUs: restart DCGM, and see that nvidia-smi answers there" },
    { "(?i:.*NonFatal.*)", "True", LAYER_HARDWARE, HEALTH_WARN, true, WATCH },
    { "Gpu.*Watch|SysLogs(S?XIDError|GPUFallenOff)", "True", LAYER_HARDWARE, HEALTH_FAIL, true, MEND_GPU },

    /* Oracle's checks for OKE, which are named after their subject; then Nebius. */
    { "Gpu(Count|Ecc|RowRemap|Bus|Pcie|FabricMgr|BadPages|Xid|Imex)|NvlinkSpeed|DcgmiHealth|Rocminfo", "True",
      LAYER_HARDWARE, HEALTH_FAIL, true, MEND_GPU },
    { "Rdma(Link|LinkFlapping|WpaAuth|VfRoutes|VfCounters)|NodeHasPcieErrors|NebiusBootDiskIOError", "True",
      LAYER_HARDWARE, HEALTH_FAIL, false, MEND_PART },
    { "Rdma(Rttcc|OvsMtu|GidIndex|OcaPlugins)|IpAddress|OcaVersion|CpuProfile|GpuHealthMonitoringUnavailable",
      "True", LAYER_NODE, HEALTH_WARN, false, WATCH },

    /* Any other is judged by its name, and fails only if that speaks of hardware. */
    { GPU_WORD GOOD_WORD, "False", LAYER_HARDWARE, HEALTH_FAIL, true, MEND_GPU },
    { PART_WORD GOOD_WORD, "False", LAYER_HARDWARE, HEALTH_FAIL, false, MEND_PART },
    { GOOD_WORD, "False", LAYER_NODE, HEALTH_WARN, false, WATCH },
    { GPU_WORD BAD_WORD, "True", LAYER_HARDWARE, HEALTH_FAIL, true, MEND_GPU },
    { PART_WORD BAD_WORD, "True", LAYER_HARDWARE, HEALTH_FAIL, false, MEND_PART },
    { BAD_WORD, "True", LAYER_NODE, HEALTH_WARN, false, WATCH },
    { "(?s).*", "True", LAYER_NODE, HEALTH_UNKNOWN, false,
      "seatrial does not know what this condition means" },
};

/* The patterns are compiled once, and kept. */
static const ConditionRule *rule_for(const char *type)
{
    static GRegex *patterns[G_N_ELEMENTS(rules)];
    size_t i = 0;
    for (; i + 1 < G_N_ELEMENTS(rules); i++) {
        if (!patterns[i]) {
            g_autofree char *whole = g_strdup_printf("^(?:%s)$", rules[i].types);
            patterns[i] = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
        }
        if (g_regex_match(patterns[i], type, 0, NULL))
            break;
    }
    return &rules[i];
}

/* NVSentinel and OKE name a condition after its subject. So if the type is not in the table, the reason is
 * looked up instead. */
static const ConditionRule *rule_of(const NodeCondition *condition)
{
    const ConditionRule *rule = rule_for(condition->type);
    bool accuses = g_str_has_suffix(condition->reason, "IsNotHealthy") ||
                   g_str_has_suffix(condition->reason, "HasIssues");
    return rule->health == HEALTH_UNKNOWN && accuses ? rule_for(condition->reason) : rule;
}

void rules_judge_conditions(Subject *subject, const RuleInput *input)
{
    /* A fleet's verdict is on the whole of each node. */
    bool gpus_matter = input->gpus_matter || input->needs->suite->fleet.enabled;
    EACH(const NodeCondition, condition, subject->node.kube->conditions) {
        const ConditionRule *rule = rule_of(condition);
        bool troubled = rule->trouble && g_ascii_strcasecmp(condition->status, rule->trouble) == 0,
             unread = rule->health == HEALTH_FAIL && text_is(condition->status, "Unknown");
        if (!troubled && !unread)
            continue;
        Health health = unread ? HEALTH_UNKNOWN : rule->of_gpus && !gpus_matter ? HEALTH_WARN : rule->health;
        /* A detector whose check did not run leaves the reason of a healthy node in place. */
        const char *reason = unread ? "" : condition->reason, *message = condition->message;
        subject_note(subject, rule->layer, health, "it reports %s=%s%s%s%s%s", condition->type,
                     condition->status, *reason ? ": " : "", reason, *message ? ": " : "", message);
        subject_hint(subject, "%s", unread ? "its monitor could not tell: read that pod's log" : rule->hint);
    }
}
