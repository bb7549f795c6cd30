#include "check/health/gpus.h"

#include "base/text.h"
#include "gpu/nvidia/smi.h"
#include "gpu/nvidia/tools.h"
#include "gpu/sysfs-health.h"
#include "node/machine-gpus.h"

#include <math.h>

enum { SMI_EXIT_UNSUPPORTED = 3, SMI_EXIT_INFOROM = 14, LONGEST_QUOTE = 160 };

static GPtrArray *read_cards(Pool *pool, const Snapshot *snapshot)
{
    GPtrArray *cards = pool_array(pool);
    EACH(const char, address, snapshot_list(snapshot, PCI_DEVICES)) {
        const GpuVendor *vendor =
            gpu_vendor_of_device(snapshot_text(snapshot, PCI_DEVICES "/%s/vendor", address) ?: "",
                                 snapshot_text(snapshot, PCI_DEVICES "/%s/class", address) ?: "");
        if (!vendor)
            continue;
        const char *driver = snapshot_text(snapshot, PCI_DEVICES "/%s/driver@", address) ?: "";
        CardDetails *details = pool_alloc(pool, sizeof *details);
        *details = (CardDetails){
            .card = { vendor, .integrated = text_is(address, vendor->integrated_address) },
            .name = pool_text(pool, snapshot_text(snapshot, PCI_DEVICES "/%s/product_name", address)),
            .memory = snapshot_number(snapshot, PCI_DEVICES "/%s/mem_info_vram_total", address),
        };
        g_strlcpy(details->card.address, address, sizeof details->card.address);
        g_strlcpy(details->card.module, basename(driver), sizeof details->card.module);
        g_ptr_array_add(cards, details);
    }
    return cards;
}

G_GNUC_PRINTF(3, 4) static GpuDriver *broken_driver(Pool *pool, const char *hint, const char *format, ...)
{
    GpuDriver *driver = gpu_driver_new(pool, gpu_vendor_named("nvidia"));
    Error *failure = NULL;
    g_autofree char *message = FORMAT_ARGUMENTS(format);
    error_set(&failure, "%s", message);
    error_hint(&failure, "%s", hint);
    gpu_driver_break(driver, failure);
    return driver;
}

#define LOOK_IN_LOG "look for NVRM and Xid lines in the kernel log; a driver that hangs needs a reboot"

static GpuDriver *read_smi(Pool *pool, const Snapshot *snapshot, const char *text)
{
    g_autoptr(GPtrArray) reports = g_ptr_array_new();
    if (!smi_parse(pool, KEY_SMI, text, 1, reports, NULL) || reports->len == 0) {
        g_autofree char *said = text_excerpt(text + strspn(text, " \n"), LONGEST_QUOTE);
        return broken_driver(pool, LOOK_IN_LOG, "nvidia-smi gave no report%s%s", *said ? ": " : "", said);
    }
    GpuDriver *driver = ((SmiReport *)reports->pdata[0])->driver;
    /* nvidia-smi may complain of a lost GPU, and then go on to report the others. */
    EACH(const SmiReport, report, reports)
        driver->broken = driver->broken ?: report->driver->broken;
    smi_add_nvlinks(driver, snapshot_item(snapshot, KEY_SMI_NVLINK_STATES).text);
    smi_add_nvlinks(driver, snapshot_item(snapshot, KEY_SMI_NVLINK_ERRORS).text);
    return driver;
}

static GpuDriver *read_nvidia(Pool *pool, const Snapshot *snapshot)
{
    static const char *const keys[] = { KEY_SMI, KEY_SMI_NVLINK_STATES, KEY_SMI_NVLINK_ERRORS, KEY_NVML };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (snapshot_item(snapshot, "%s", keys[i]).state == ITEM_TIMED_OUT)
            return broken_driver(pool, LOOK_IN_LOG, "the NVIDIA driver gave no answer: '%s' hung", keys[i]);
    SnapshotItem smi = snapshot_item(snapshot, KEY_SMI), nvml = snapshot_item(snapshot, KEY_NVML);
    if (smi.state != ITEM_ABSENT)
        return read_smi(pool, snapshot, smi.text);
    if (nvml.state == ITEM_ABSENT) {
        GpuDriver *driver = broken_driver(pool, "install it, or give the snapshot's job the GPUs",
                                          "nvidia-smi is not to be found");
        driver->absent = true;
        return driver;
    }
    const json_t *answer = json_keep(pool, json_parse(KEY_NVML, strchrnul(nvml.text, '{'), NULL));
    if (!answer)
        return broken_driver(pool, LOOK_IN_LOG,
                             "the NVIDIA driver gave no answer: the process that asked it failed");
    GpuDriver *driver = gpu_driver_new(pool, gpu_vendor_named("nvidia"));
    gpu_driver_read(driver, answer);
    return driver;
}

static GpuDriver *with_uptime(GpuDriver *driver, const Snapshot *snapshot)
{
    driver->seconds = snapshot_number(snapshot, "/proc/uptime");
    return driver;
}

static const char *read_card_file(const void *data, const char *path)
{
    const Snapshot *snapshot = data;
    const char *hwmon = strstr(path, "/hwmon/");
    if (!hwmon)
        return snapshot_text(snapshot, "%s", path);
    int length = (int)(hwmon - path) + (int)strlen("/hwmon");
    const GPtrArray *monitors = snapshot_list(snapshot, "%.*s", length, path);
    return monitors->len ? snapshot_text(snapshot, "%.*s/%s%s", length, path,
                                         (const char *)monitors->pdata[0], path + length)
                         : NULL;
}

/* NULL if the snapshot has no card of VENDOR, or if sysfs does not show its health. */
static const GpuDriver *read_sysfs(Pool *pool, const Snapshot *snapshot, const GpuVendor *vendor)
{
    if (!snapshot || !vendor->health_files)
        return NULL;
    g_autoptr(GPtrArray) addresses = words_new();
    EACH(const CardDetails, details, read_cards(snapshot->pool, snapshot))
        if (details->card.vendor == vendor && gpu_card_is_driven(&details->card))
            words_add(addresses, details->card.address, NULL);
    if (addresses->len == 0)
        return NULL;
    return with_uptime(
        gpu_sysfs_health(pool, vendor, &(SysfsView){ read_card_file, snapshot, words_end(addresses) }),
        snapshot);
}

void health_read_sysfs_gpus(MachineDetails *machine, Pool *pool, const Snapshot *now, const Snapshot *before)
{
    EACH_GPU_VENDOR(vendor) {
        if (machine->sysfs_driver)
            return;
        machine->sysfs_driver_before = read_sysfs(pool, before, vendor);
        machine->sysfs_driver = read_sysfs(pool, now, vendor)
                                    ?: machine->sysfs_driver_before ? gpu_driver_new(pool, vendor)
                                                                    : NULL;
    }
}

/* Returns the largest number of cards of one model that are bound to VENDOR's driver. This leaves out a card
 * for the console, which is of another model. */
static int count_like_cards(const Snapshot *snapshot, const GPtrArray *cards, const GpuVendor *vendor)
{
    int most = 0;
    EACH(const CardDetails, one, cards) {
        const char *model = snapshot_text(snapshot, PCI_DEVICES "/%s/device", one->card.address);
        int count = 0;
        EACH(const CardDetails, other, cards)
            count += other->card.vendor == vendor && gpu_card_is_driven(&other->card) &&
                     text_is(model, snapshot_text(snapshot, PCI_DEVICES "/%s/device", other->card.address));
        most = MAX(most, count);
    }
    return most;
}

/* A GPU that has no NVLinks answers that the query is not supported. */
static void judge_link_listing(Node *node, Pool *pool, const Snapshot *snapshot)
{
    SnapshotItem listing = snapshot_item(snapshot, KEY_SMI_NVLINK_STATES);
    double code = snapshot_number(snapshot, KEY_EXIT_CODE KEY_SMI_NVLINK_STATES);
    bool listed = false, erred = strstr(listing.text, "Unknown Error");
    EACH(const Gpu, gpu, node->machine->driver->gpus)
        listed |= !isnan(gpu->values[GPU_NVLINKS_UP]);
    if (node->machine->driver->broken ||
        !(erred || (!listed && (listing.state == ITEM_FAILED || code > 0) && code != SMI_EXIT_UNSUPPORTED)))
        return;
    g_autofree char *said = text_excerpt(listing.text + strspn(listing.text, " \n"), LONGEST_QUOTE);
    findings_add(node->findings, pool, LAYER_FABRIC, HEALTH_UNVERIFIED,
                 "'" KEY_SMI_NVLINK_STATES "' failed%s%s", *said ? ": " : "", said)
        ->hint = LOOK_IN_LOG;
}

static void judge_reading(Node *node, Pool *pool, const Snapshot *snapshot, const HealthOptions *options)
{
    const GpuDriver *driver = node->machine->driver;
    int cards = count_like_cards(snapshot, node->machine->cards, driver->vendor);
    double code = snapshot_number(snapshot, KEY_EXIT_CODE KEY_SMI);
    if (code == SMI_EXIT_INFOROM)
        findings_add(node->findings, pool, LAYER_HARDWARE, HEALTH_FAIL,
                     "nvidia-smi says that an InfoROM is corrupt")
            ->hint = "run nvidia-smi to see which GPU's it is, and have that GPU replaced";
    else if (code > 0 && !driver->broken)
        findings_add(node->findings, pool, LAYER_DRIVER, HEALTH_FAIL, "nvidia-smi ended with exit code %.0f",
                     code)
            ->hint = LOOK_IN_LOG;
    if (options->gpus_matter && driver->attached < cards && (driver->absent || !driver->broken))
        findings_add(node->findings, pool, LAYER_HARDWARE, HEALTH_UNVERIFIED,
                     "the health of %d of the %d NVIDIA GPUs on its bus could not be read",
                     cards - driver->attached, cards)
            ->hint = "take the snapshot where nvidia-smi shows every GPU; if it lacks one even on the node "
                     "itself, look for NVRM lines in the kernel log";
}

static void count_cards(Node *node, const GpuVendor *wanted)
{
    NodeGpus *gpus = &node->gpus;
    *gpus = (NodeGpus){ .memory = NAN };
    EACH_GPU_VENDOR(vendor)
        EACH(const CardDetails, details, node->machine->cards) {
            const GpuCard *card = &details->card;
            if (card->vendor != vendor || card->integrated || gpu_card_is_passed_through(card) ||
                vendor != (gpus->vendor ?: wanted ?: vendor))
                continue;
            gpus->vendor = vendor;
            gpus->present++;
            gpus->granted = gpus->usable += gpu_card_is_driven(card);
            gpus->model = gpus->model ?: details->name;
            gpus->memory = fmin(gpus->memory, details->memory);
        }
}

void health_read_gpus(Node *node, Pool *pool, const Snapshot *now, const Snapshot *before,
                      const HealthOptions *options)
{
    MachineDetails *machine = node->machine;
    machine->cards = read_cards(pool, now);
    machine->bus_hidden = snapshot_list(now, PCI_DEVICES)->len == 0;
    machine->driver = with_uptime(read_nvidia(pool, now), now);
    machine->driver_before = before ? with_uptime(read_nvidia(pool, before), before) : NULL;
    count_cards(node, options->vendor);
    double present = node->gpus.present;
    if (machine->driver->attached > 0 && (!options->vendor || options->vendor == machine->driver->vendor))
        machine_take_gpus(node, pool, machine->driver);
    node->gpus.present = fmax(node->gpus.present, present);
    judge_reading(node, pool, now, options);
    judge_link_listing(node, pool, now);
}

/* Whether the scheduler's count of GPUs is one of whole cards. It may instead count MIG slices or AMD's
 * partitions. */
static bool counts_whole_cards(const Node *seen)
{
    EACH(const Gpu, gpu, seen->machine->driver->gpus)
        if (gpu->values[GPU_MIG] == 1)
            return false;
    return seen->gpus.vendor == seen->machine->driver->vendor;
}

void health_merge_gpus(Node *node, const Node *seen, Pool *pool)
{
    NodeGpus *gpus = &node->gpus;
    if (gpus->present > 0 && seen->gpus.present == 0)
        findings_add(node->findings, pool, LAYER_HARDWARE,
                     seen->machine->bus_hidden ? HEALTH_UNVERIFIED : HEALTH_FAIL,
                     "the scheduler says that it has GPUs, and its snapshot shows none")
            ->hint = "run lspci and nvidia-smi on the node";
    else if (gpus->present > seen->gpus.present && !seen->machine->bus_hidden && counts_whole_cards(seen))
        findings_add(node->findings, pool, LAYER_HARDWARE, HEALTH_FAIL,
                     "the scheduler counts %.0f GPUs, and its bus has %.0f", gpus->present,
                     seen->gpus.present)
            ->hint = "look for a lost GPU in the kernel log; reboot, and reseat the card if it stays away";
    if (gpus->vendor != seen->gpus.vendor || !(seen->gpus.usable > 0))
        return;
    gpus->model = seen->gpus.model ?: gpus->model;
    gpus->driver = seen->gpus.driver ?: gpus->driver;
    gpus->memory = isnan(gpus->memory) ? seen->gpus.memory : gpus->memory;
}
