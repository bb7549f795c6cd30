/* The DaemonSets that make up a GPU stack. Each vendor's row names its device plugin. The rest are NVIDIA's
 * GPU Operator's. */
#include "kube/cluster/cluster.h"

const Component gpu_operator = { "GPU Operator", LAYER_OPERATOR };

const Component *component_find(const char *namespace, const char *name)
{
    static const Component plugin = { "device plugin", LAYER_PLUGIN, true };
    /* The first match counts: a Helm release puts its own name in front of each of its parts. */
    static const struct {
        const char *pattern;
        Component component;
    } parts[] = {
        { "*/*node-feature-discovery*" },
        { "*/*gpu-feature-discovery*", { "GPU feature discovery", LAYER_OPERATOR } },
        { "*/*mps-control-daemon*", { "MPS daemon", LAYER_OPERATOR } },
        { "*/*dcgm*", { "DCGM", LAYER_OPERATOR } },
        { "*/nvidia-mig-manager*", { "MIG manager", LAYER_OPERATOR } },
        { "*/nvidia-*validat*", { "validator", LAYER_OPERATOR } },
        { "*/nvidia-driver-*", { "driver", LAYER_DRIVER, true } },
        { "*/nvidia-gpu-driver-*", { "driver", LAYER_DRIVER, true } },
        { "*/nvidia-container-toolkit*", { "container toolkit", LAYER_RUNTIME, true } },
        { "*/*dra-driver*gpu*kubelet-plugin*", { "DRA driver", LAYER_PLUGIN, true } },
    };
    g_autofree char *full = g_strconcat(namespace ?: "", "/", name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (g_pattern_match_simple(parts[i].pattern, full))
            return parts[i].component.title ? &parts[i].component : NULL;
    EACH_GPU_VENDOR(vendor)
        for (const char *const *pattern = vendor->plugin_pods; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, full))
                return &plugin;
    return g_pattern_match_simple("*/gpu-operator-*-?????", full) ? &gpu_operator : NULL;
}
