#include "shim/process/grant.h"

#include "base/os/small-files.h"
#include "base/os/sysroot.h"
#include "gpu/devices.h"
#include "shim/process/confine.h"
#include "shim/protocol.h"

static struct {
    double cpus, memory; /* 0 until they are read */
    int gpus, present;   /* -1 unless they were looked for */
    VisibleGpu visible[GPUS_MOST];
} grant;

/* Returns the GPUs that the container runtime says it has passed in, if it names them by UUID. GPU numbers
 * would be the host's, and mean nothing inside the container. */
static const char *handed_over(const GpuVendor *vendor)
{
    const char *ids = vendor->runtime_ids ? getenv(vendor->runtime_ids) : NULL;
    return ids && gpu_id_is_uuid(ids) ? ids : NULL;
}

/* CUDA shows a process only the first slice of a card, so the one that is wanted must be the only one. */
static void keep_to_slice(const GpuVendor *vendor, const char *number)
{
    const char *list = getenv(vendor->visibility) ?: handed_over(vendor);
    int count = list ? gpu_visible(list, NULL, -1, grant.visible) : 0;
    long wanted = strtol(number, NULL, 10);
    setenv(vendor->visibility, !list ? number : wanted < count ? grant.visible[wanted].id : "", 1);
}

/* Finds the GPUs that the command can use. If the machine shows no sign of any GPU, as under WSL, the
 * environment variables are trusted. Otherwise the device files decide, even if the only GPU in sight is
 * another vendor's. */
static void find_usable(const GpuVendor *vendor, const GpuBus *bus)
{
    static GpuDevice devices[GPUS_MOST];
    int count = gpu_prefer_cards(devices, vendor->discover(vendor, bus, devices));
    bool unseen = count == 0 && grant.present == 0 && !getenv(GUESSED_GPUS_VARIABLE);
    const char *list = getenv(vendor->visibility), *handed = handed_over(vendor);
    if (!list && handed && (unseen || gpu_id_is_slice(handed)))
        list = handed;
    grant.gpus = gpu_visible(list, devices, unseen ? -1 : count, grant.visible);
    grant.gpus = gpu_narrow_further(vendor, grant.visible, grant.gpus);
}

void grant_read(const GrantOptions *options)
{
    static GpuBus bus;
    grant.cpus = limits_usable_cpus();
    grant.memory = limits_usable_memory();
    grant.gpus = grant.present = -1;
    if (!options->gpus)
        return;
    gpu_bus_read(&bus, sysroot());
    grant.present = 0;
    EACH_GPU_VENDOR(vendor)
        grant.present += gpu_count_present(vendor, &bus);
    if (options->vendor && options->slice)
        keep_to_slice(options->vendor, options->slice);
    if (options->vendor)
        find_usable(options->vendor, &bus);
}

void grant_print(FILE *report)
{
    if (!grant.cpus)
        return;
    fprintf(report, ",\"granted\":{\"cpus\":%.12g,\"memory\":%.0f", grant.cpus, grant.memory);
    if (grant.present >= 0)
        fprintf(report, ",\"gpus_present\":%d", grant.present);
    if (grant.gpus >= 0)
        fprintf(report, ",\"gpus\":%d", grant.gpus);
    bool named = grant.gpus > 0;
    for (int i = 0; i < grant.gpus; i++)
        named &= *grant.visible[i].uuid != '\0';
    for (int i = 0; named && i < grant.gpus; i++) {
        fputs(i ? "," : ",\"gpu_uuids\":[", report);
        put_json_string(report, grant.visible[i].uuid);
    }
    fputs(named ? "]}" : "}", report);
}
