#include "gpu/amd/sampler.h"
#include "gpu/api.h"

#include <stddef.h>

/* xgmi_error is left out on purpose: reading it clears it, and a check changes nothing. */
static const char *const health_files[] = {
    "product_name",
    "serial_number",
    "unique_id",
    "vbios_version",
    "mem_info_vram_total",
    "mem_info_vram_used",
    "gpu_busy_percent",
    "pcie_replay_count",
    "ras/features",
    "ras/*_err_count",
    "ras/gpu_vram_bad_pages",
    "hwmon/hwmon*/temp*_input",
    "hwmon/hwmon*/temp*_crit",
    "hwmon/hwmon*/temp*_label",
    "hwmon/hwmon*/power1_cap",
    "hwmon/hwmon*/power1_cap_default",
    NULL,
};

const GpuVendor gpu_vendor_amd = {
    .name = "amd",
    .title = "AMD",
    .pci_id = "0x1002",
    .pci_classes = { "0x03", "0x1200" }, /* the MI300 and later call themselves accelerators */
    .modules = { "amdgpu" },
    .control_file = "/dev/kfd",
    .discover = amd_discover,
    .visibility = "ROCR_VISIBLE_DEVICES",
    .more_visibility = { "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL" },
    .api = API_OPENCL,
    .sample = amd_sample,
    .health_files = health_files,
    .fixes = {
        [FIX_RESET] = "stop its processes and reset it with 'amd-smi reset --gpureset -g N', or reboot",
        [FIX_LOST_GPU] = "look for amdgpu lines in dmesg; reboot, and replace the GPU if it recurs",
        [FIX_ECC_OFF] = "load amdgpu without ras_enable=0 or a ras_mask",
        [FIX_POWER_LIMIT] = "unless that is meant, restore it with 'amd-smi set --power-cap WATTS -g N'",
    },

    .device_files = { "/dev/kfd", "/dev/dri" },
    .group_file = "/dev/kfd",
    .apptainer_flag = "--rocm",

    .resources = { "amd.com/gpu", "amd.com/*_nps*" },
    .plugin_pods = { "*/amdgpu-device-plugin*", "kube-amd-gpu/*-device-plugin*" },
    .plugin_hint = "load the amdgpu module, so that /sys/class/kfd exists",
    .dra_driver = "gpu.amd.com",
    .labels = {
        .present = { "feature.node.kubernetes.io/amd-gpu", "feature.node.kubernetes.io/amd-vgpu", "feature.node.kubernetes.io/pci-1200_1002.present", "feature.node.kubernetes.io/pci-0380_1002.present" },
        .model = { "amd.com/gpu.product-name" },
        .driver = { "amd.com/gpu.driver-version" },
        .memory = "amd.com/gpu.vram",
        .memory_scale = 0x1p30 / 1e9, /* it writes gibibytes as "192G" */
    },

    .slurm_names = "rocm|instinct|radeon|^(amd[_-]?)?mi[0-9]|^amd[_-]?gpu",
};
