/* copies: the bandwidth between the host and each GPU, and between every two GPUs (docs/copies.md). */
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/common/pci.h"
#include "workloads/copies/paths.h"
#include "workloads/memory/transfer.h"

#include <math.h>

#define HOST_BYTES (64 * MIB)
#define PEER_BYTES (256 * MIB)
#define HOST_SHARE 0.4 /* of the time, where there are paths between GPUs too */
enum { PAGE = 4096, FULL_NODE = 8 };

typedef struct {
    double duration;
} Options;

static const Option option_table[] = {
    { "duration", 0, OPTION_DURATION, offsetof(Options, duration), "TIME",
      "Measure for this long, shared among the GPUs and the paths", "5s" },
    { 0 },
};

static bool check(G_GNUC_UNUSED const void *options, const Trial *trial, Error **err)
{
    DeviceInfo device;
    if (!device_find(trial, &device, err))
        return false;
    if (device.kind != DEVICE_CPU)
        return true;
    error_set(err, "copies measures the links of GPUs, and cpu is not one");
    return error_hint(err, "give --device cuda or opencl, and in a suite give the workload GPUs");
}

/* Opens the device that TRIAL names and, unless it gives a number, all others of its type and platform. */
static bool open_gpus(Trial *trial, GPtrArray *gpus, Error **err)
{
    DeviceInfo first;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(DeviceInfo));
    if (!device_find(trial, &first, err) || !device_list(first.kind, trial->threads, found, err))
        return false;
    for (guint i = 0; i < found->len; i++) {
        const DeviceInfo *info = &g_array_index(found, DeviceInfo, i);
        bool alike = text_is(info->type, first.type) && text_is(info->platform, first.platform);
        if (strchr(trial->device, ':') ? info->index != first.index : !alike)
            continue;
        json_auto_t *unused = json_object();
        Trial one = *trial;
        one.device = info->id;
        one.app = gpus->len ? unused : trial->app;
        pci_bind_near(info->pci); /* for the driver's own buffers */
        Device *device = device_open(&one, err);
        if (!device)
            return false;
        g_ptr_array_add(gpus, device);
    }
    if (gpus->len > 1) {
        json_object_del(trial->app, "uuid");
        json_object_del(trial->app, "pci");
    }
    return true;
}

/* USUAL, unless a device has too little memory for that. */
static size_t copy_size(const GPtrArray *gpus, size_t usual)
{
    size_t memory = SIZE_MAX;
    EACH(const Device, gpu, gpus)
        memory = MIN(memory, device_info(gpu)->memory);
    return memory >= 4 * usual ? usual : MAX(memory / 256 / PAGE, 1) * PAGE;
}

static const char *uuid_of(const DeviceInfo *info)
{
    return *info->uuid ? info->uuid : NULL;
}

static bool measure_host_links(const GPtrArray *gpus, double duration, Trial *trial, Error **err)
{
    static const char *const scores[] = { "to_device", "from_device" };
    size_t size = copy_size(gpus, HOST_BYTES);
    TrialPart worst[2] = { { .value = INFINITY }, { .value = INFINITY } };
    json_object_set_new(trial->run_info, "host_copy_bytes", json_integer((json_int_t)size));
    g_string_append_printf(trial->text, "\nGB/s   %10s %10s %10s\n", "from host", "to host", "its PCIe");
    EACH(Device, gpu, gpus) {
        const DeviceInfo *info = device_info(gpu);
        g_autofree char *name = g_strdup_printf("GPU %d", info->index);
        bool bound = pci_bind_near(info->pci);
        Meter meters[2];
        if (!transfer_measure(gpu, size, duration / gpus->len, &meters[0], &meters[1], err))
            return error_prefix(err, "%s (%s)", name, device_identity(info));
        double rates[] = { meter_rate(&meters[0]), meter_rate(&meters[1]) },
               link = pci_path_gigabytes(info->pci);
        /* Copies that are faster than the PCIe link are not using it, as on Grace, where that link is a
         * single lane. */
        if (fmax(rates[0], rates[1]) > link)
            link = 0;
        for (int way = 0; way < 2; way++) {
            TrialPart part = { .name = name, .value = rates[way], .link = link, .gpus = { uuid_of(info) } };
            trial_part(trial, scores[way], part);
            if (part.value < worst[way].value)
                worst[way] = part;
        }
        g_string_append_printf(trial->text, "%-7s%10.1f %10.1f %10s%s\n", name, rates[0], rates[1],
                               link > 0 ? number_rounded(link, 3).text : "unknown",
                               bound ? "" : "  (not bound to a NUMA node)");
    }
    for (int way = 0; way < 2; way++) {
        trial_score(trial, scores[way], worst[way].value, "GB/s");
        trial_expect(trial, scores[way], "host_link", worst[way].link);
    }
    return true;
}

static bool measure_gpu_links(const GPtrArray *gpus, double duration, Trial *trial, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    size_t size = copy_size(gpus, PEER_BYTES);
    const GpuPath *path = paths_measure(gpus, size, duration, pool, err);
    if (!path)
        return false;
    json_object_set_new(trial->run_info, "peer_copy_bytes", json_integer((json_int_t)size));
    g_string_append(trial->text, "\nGB/s to");
    EACH(const Device, to, gpus)
        g_string_append_printf(trial->text, " %7s", pool_printf(pool, "GPU %d", device_info(to)->index));
    TrialPart worst = { .value = INFINITY };
    EACH(const Device, from, gpus) {
        const DeviceInfo *sender = device_info(from);
        g_string_append_printf(trial->text, "\nGPU %-3d", sender->index);
        for (guint i = 0; i < gpus->len; i++, path++) {
            const DeviceInfo *receiver = device_info(gpus->pdata[i]);
            if (receiver == sender) {
                g_string_append_printf(trial->text, " %7s", "-");
                continue;
            }
            TrialPart part = { .name = pool_printf(pool, "GPU %d to GPU %d", sender->index, receiver->index),
                               .value = path->rate,
                               .gpus = { sender->uuid, receiver->uuid },
                               .kind = path->kind };
            trial_part(trial, "gpu_to_gpu", part);
            if (part.value < worst.value)
                worst = part;
            g_string_append_printf(trial->text, " %7.1f", part.value);
        }
    }
    g_string_append_printf(trial->text, "\nslowest path: %s (%s)\n", worst.name, worst.kind);
    trial_score(trial, "gpu_to_gpu", worst.value, "GB/s");
    trial_expect(trial, "gpu_to_gpu", gpus->len >= FULL_NODE ? "gpu_link" : "gpu_link_few", 0);
    return true;
}

static bool run(const void *values, Trial *trial, Error **err)
{
    double duration = ((const Options *)values)->duration;
    g_autoptr(GPtrArray) gpus = g_ptr_array_new_with_free_func((GDestroyNotify)device_close);
    if (!open_gpus(trial, gpus, err))
        return false;
    json_object_set_new(trial->run_info, "gpus", json_integer(gpus->len));
    if (gpus->len > 1 && device_info(gpus->pdata[0])->kind == DEVICE_CUDA)
        return measure_host_links(gpus, HOST_SHARE * duration, trial, err) &&
               measure_gpu_links(gpus, (1 - HOST_SHARE) * duration, trial, err);
    if (gpus->len > 1)
        g_string_append(trial->text, "note: copies between GPUs need CUDA, and are left out\n");
    return measure_host_links(gpus, duration, trial, err);
}

const Builtin builtin_copies = {
    .usage = { .name = "copies",
               .summary = "Measure copies to, from and between GPUs, verifying each",
               .about =
                   "It tests every GPU in turn, unless --device names one by number, and scores the slowest.",
               .options = option_table,
               .examples =
                   "seatrial-workload copies --device cuda\n"
                   "CUDA_VISIBLE_DEVICES=2,5 seatrial-workload copies --device cuda --duration 1m\n" },
    .options_size = sizeof(Options),
    .check = check,
    .run = run,
};
