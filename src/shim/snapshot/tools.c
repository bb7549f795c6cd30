/* What the tools of the GPUs, the disks and the chassis print, where they are installed. */
#include "gpu/nvidia/tools.h"
#include "base/os/small-files.h"
#include "shim/snapshot/items.h"
#include "shim/snapshot/parts.h"
#include "shim/snapshot/tasks.h"

enum { MOST_DISKS = 128 };

static void ask_nvidia(const void *data)
{
    const CollectOptions *options = data;
    if (task_run_tool(KEY_SMI, smi_exec, (char *[]){ "nvidia-smi", "-q", NULL })) {
        task_run_tool(KEY_SMI_NVLINK_STATES, smi_exec, (char *[]){ "nvidia-smi", "nvlink", "-s", NULL });
        task_run_tool(KEY_SMI_NVLINK_ERRORS, smi_exec, (char *[]){ "nvidia-smi", "nvlink", "-e", NULL });
    } else if (options->seatrial) {
        task_run_tool(KEY_NVML, task_exec, (char *[]){ (char *)options->seatrial, NVML_COMMAND, NULL });
    }
}

static void ask_chassis(__attribute__((unused)) const void *data)
{
    if (task_run_tool(KEY_IPMI_SENSORS, task_exec, (char *[]){ "ipmitool", "sdr", "elist", NULL }))
        task_run_tool(KEY_IPMI_EVENTS, task_exec,
                      (char *[]){ "ipmitool", "sel", "elist", "last", "50", NULL });
}

/* DATA is the item's key, which ends with the device. */
static void ask_disk(const void *data)
{
    task_run_tool(data, task_exec,
                  (char *[]){ "smartctl", "-H", "-A", "-i", (char *)data + strlen(KEY_SMART), NULL });
}

static void ask_disks(const CollectOptions *options, const char *directory, const char *prefix)
{
    char path[PATH_MAX], key[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", options->root, directory);
    DirListing disks = dir_listing_read(path, prefix);
    for (int i = 0; i < disks.count && i < MOST_DISKS; i++) {
        snprintf(key, sizeof key, KEY_SMART "/dev/%s", disks.entries[i]->d_name);
        task_start(key, options->tool_seconds, ask_disk, key);
    }
    dir_listing_free(&disks);
}

void collect_tools(const CollectOptions *options)
{
    if (!options->skip_gpu_tools)
        task_start(KEY_SMI, options->seconds, ask_nvidia, options);
    char bmc[PATH_MAX];
    snprintf(bmc, sizeof bmc, "%s/sys/class/ipmi", options->root);
    if (!*options->root || access(bmc, F_OK) == 0) /* a recorded tree must not get this machine's BMC */
        task_start(KEY_IPMI_SENSORS, options->tool_seconds, ask_chassis, NULL);
    ask_disks(options, "/sys/class/nvme", "nvme");
    ask_disks(options, "/sys/block", "sd");
}
