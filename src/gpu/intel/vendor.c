#include "gpu/api.h"
#include "gpu/devices.h"

const GpuVendor gpu_vendor_intel = {
    .name = "intel",
    .title = "Intel",
    .pci_id = "0x8086",
    .pci_classes = { "0x03" },
    .modules = { "xe", "i915" },
    .integrated_address = "0000:00:02.0",
    .discover = gpu_discover_render_nodes,
    .visibility = "ZE_AFFINITY_MASK",
    .api = API_OPENCL,

    .device_files = { "/dev/dri" },
    .group_file = "/dev/dri/renderD128",

    .resources = { "gpu.intel.com/i915", "gpu.intel.com/xe" },
    .plugin_pods = { "*/intel-gpu-plugin*" },
    .plugin_hint = "load the xe or i915 module, so that /dev/dri has a render node",
    .dra_driver = "gpu.intel.com",
    .labels = {
        .present = { "intel.feature.node.kubernetes.io/gpu" },
        .model = { "gpu.intel.com/product" },
        .count = { "gpu.intel.com/device.count" },
    },

    .slurm_names = "^pvc$|^intel[_-]?(gpu|max)",
};
