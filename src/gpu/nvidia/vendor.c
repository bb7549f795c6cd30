#include "base/os/small-files.h"
#include "gpu/api.h"
#include "gpu/devices.h"
#include "gpu/sampling.h"

#include <stdlib.h>

#define GKE_DRIVER "/usr/local/nvidia" /* which is on no path there */

/* What follows KEY on its line of TEXT, or the empty text. */
static const char *value_after(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    return line ? line + strlen(key) + strspn(line + strlen(key), " \t") : "";
}

/* The driver lists every GPU of the host by address, even in a container. Its device file says whether it is
 * ours. */
static int discover_in_proc(const char *root, GpuDevice *found)
{
    char dir[PATH_MAX], text[1024];
    snprintf(dir, sizeof dir, "%s/proc/driver/nvidia/gpus", root);
    DirListing gpus = dir_listing_read(dir, "");
    int count = 0;
    for (int i = 0; i < gpus.count && count < GPUS_MOST; i++) {
        read_small(text, sizeof text, "%s/%s/information", dir, gpus.entries[i]->d_name);
        const char *minor = value_after(text, "Device Minor:"), *uuid = value_after(text, "GPU UUID:");
        if (!*minor || !can_open("%s/dev/nvidia%ld", root, strtol(minor, NULL, 10)))
            continue;
        GpuDevice *device = &found[count++];
        snprintf(device->address, sizeof device->address, "%.15s", gpus.entries[i]->d_name);
        snprintf(device->uuid, sizeof device->uuid, "%.*s", (int)strcspn(uuid, "\n"), uuid);
        if (strchr(device->uuid, '?')) /* the UUID is unknown until the GPU has first been used */
            *device->uuid = '\0';
        device->integrated = false;
    }
    dir_listing_free(&gpus);
    return count;
}

static int discover(__attribute__((unused)) const GpuVendor *vendor, const GpuBus *bus, GpuDevice *found)
{
    int count = discover_in_proc(bus->root, found);
    if (count > 0)
        return count;
    char dir[PATH_MAX];
    snprintf(dir, sizeof dir, "%s/dev", bus->root);
    DirListing files = dir_listing_read(dir, "nvidia");
    for (int i = 0; i < files.count && count < GPUS_MOST; i++) {
        const char *name = files.entries[i]->d_name, *number = name + strlen("nvidia");
        if (*number && !number[strspn(number, "0123456789")] && can_open("%s/%s", dir, name))
            found[count++] = (GpuDevice){ 0 };
    }
    dir_listing_free(&files);
    return count;
}

static const char *exec_sample_tool(char *ids)
{
    char period[32];
    snprintf(period, sizeof period, "--loop-ms=%d", GPU_PERIOD_MS);
    char *smi[] = { "nvidia-smi", ("--query-gpu=" SMI_QUERY), "--format=csv,noheader,nounits", period, ids,
                    NULL };
    execvp(smi[0], smi);
    setenv("LD_LIBRARY_PATH", GKE_DRIVER "/lib64", 1);
    execv(GKE_DRIVER "/bin/nvidia-smi", smi);
    return "nvidia-smi";
}

const GpuVendor gpu_vendor_nvidia = {
    .name = "nvidia",
    .title = "NVIDIA",
    .pci_id = "0x10de",
    .pci_classes = { "0x03" },
    .modules = { "nvidia" },
    .version_file = "/sys/module/nvidia/version",
    .discover = discover,
    .visibility = "CUDA_VISIBLE_DEVICES",
    .api = API_CUDA,
    .fixes = {
        [FIX_RESET] = "stop its processes and reset it with 'nvidia-smi -r -i N', or reboot",
        [FIX_LOST_GPU] = "look for Xid lines in dmesg; reboot, and replace the GPU if it recurs",
        [FIX_ECC_OFF] = "'nvidia-smi -e 1' and a reboot switch it on",
        [FIX_POWER_LIMIT] = "unless that is meant, restore it with 'nvidia-smi -pl WATTS'",
    },
    .health_command = NVML_COMMAND,
    .sample_command = SAMPLER_COMMAND,
    .exec_sample_tool = exec_sample_tool,

    .cdi_kind = "nvidia.com/gpu",
    .runtime_ids = "NVIDIA_VISIBLE_DEVICES",
    .icd_file = "/etc/OpenCL/vendors/nvidia.icd", /* the container toolkit adds it only from 1.20 */
    .apptainer_flag = "--nv",

    .resources = { "nvidia.com/gpu", "nvidia.com/gpu.shared", "nvidia.com/mig-*",
                   "alpha.kubernetes.io/nvidia-gpu" },
    .slice_resource = "nvidia.com/mig-*",
    .plugin_pods = { "*/*nvidia-*device-plugin*" },
    .plugin_hint = "if the plugin's log says 'could not load NVML', run 'nvidia-ctk runtime configure' and "
                   "make that runtime the default; if 'No devices found', check the driver",
    .dra_driver = "gpu.nvidia.com",
    .dra_slice_class = "mig.nvidia.com",
    .labels = {
        .present = { "nvidia.com/gpu.present", "feature.node.kubernetes.io/pci-10de.present",
                     "feature.node.kubernetes.io/pci-0300_10de.present",
                     "feature.node.kubernetes.io/pci-0302_10de.present" },
        .model = { "nvidia.com/gpu.product", "cloud.google.com/gke-accelerator" },
        .count = { "nvidia.com/gpu.count" },
        .replicas = { "cloud.google.com/gke-max-shared-clients-per-gpu", "nvidia.com/gpu.replicas" },
        .driver = { "nvidia.com/cuda.driver-version.full" },
        .memory = "nvidia.com/gpu.memory",
        .memory_scale = 0x1p20,
    },

    .slurm_names = "nvidia|tesla|cuda|[gr]tx|[dh]gx|quadro|kepler|pascal|volta|turing|hopper|blackwell|"
 "(^|[_-])(g?[bh][123]00|[apv]100|[ah]800|a[134]0|a[456]000|l40?s?|t4|k[248]0|p40)($|[^0-9])",
};
