/* One machine: its drivers, and whatever else would distort a benchmark on it. */
#include "check/rules/rules.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

enum { FEW_FILES = 1024 };
#define LITTLE_DISK 0x1p30

static const char *const vendor_titles[] = { "", "NVIDIA", "AMD", "Intel" };

static bool passed_through(const Card *card)
{
    return text_is(card->driver, "vfio-pci");
}

static int count_cards(const Machine *machine, Vendor vendor)
{
    int count = 0;
    EACH(const Card, card, machine->host ? machine->host->cards : NULL)
        count += card->vendor == vendor && !passed_through(card);
    return count;
}

/* A container sees every card of its host in sysfs, so one that is out of reach need not be broken. */
static void judge_card(Subject *subject, const Card *card, const Needs *needs, bool counts)
{
    static const char *const modules[] = { "", "nvidia", "amdgpu", "xe or i915" };
    const char *vendor = vendor_titles[card->vendor];
    if (passed_through(card)) {
        subject_note(subject, LAYER_HARDWARE, HEALTH_UNKNOWN, "%s GPU %s is set aside for virtual machines",
                     vendor, card->address);
    } else if (!card_is_driven(card)) {
        bool spare = !counts || (needs->before_run && subject->equipment.gpus > 0);
        subject_note(subject, LAYER_DRIVER, spare ? HEALTH_WARN : HEALTH_FAIL, "%s GPU %s is bound to %s",
                     vendor, card->address, card->driver ? card->driver : "no driver");
        if (text_is(card->driver, "nouveau"))
            subject_hint(subject, "blacklist nouveau, install NVIDIA's driver, and reboot");
        else
            subject_hint(subject, "install and load the kernel module %s; dmesg says why it refused a card",
                         modules[card->vendor]);
    } else if (card->vendor != VENDOR_NVIDIA) {
        subject_note(subject, LAYER_HARDWARE, HEALTH_PASS, "%s GPU %s%s, driven by %s", vendor, card->address,
                     card->integrated ? " (integrated)" : "", card->driver);
        if (card->barred) {
            subject_note(subject, LAYER_DRIVER, HEALTH_WARN, "%s GPU %s cannot be used without access to %s",
                         vendor, card->address, card->barred);
            subject_hint(subject,
                         "join the group that owns it, usually render; pass it to a container with --device");
        }
        /* Intel's cards sit behind a switch of their own, and report x1. */
        if (card->vendor == VENDOR_AMD && card->width > 0 && card->width < card->width_max) {
            subject_note(subject, LAYER_PCIE, HEALTH_WARN, "AMD GPU %s: the link is x%.0f of x%.0f",
                         card->address, card->width, card->width_max);
            subject_hint(subject, "unless the slot is that narrow, reseat the card and its riser");
        }
    }
}

static void judge_drivers(Subject *subject, const Machine *machine, const Needs *needs)
{
    const NvidiaDriver *nvidia = &machine->nvidia;
    Vendor vendor = machine_vendor(machine, needs->vendor);
    int cards = count_cards(machine, VENDOR_NVIDIA);
    /* The library may be installed where there is no card, and a container may have been given no GPU. */
    bool spare = nvidia->absent || (machine->host && machine->host->bus_seen && cards == 0);
    bool fatal =
        vendor == VENDOR_NVIDIA && (spare ? needs->gpus && !needs->before_run : needs->gpus || !needs->suite);
    if (nvidia->broken && (cards > 0 || !nvidia->absent))
        subject_note_error(subject, LAYER_DRIVER, fatal ? HEALTH_FAIL : HEALTH_WARN, nvidia->broken);
    else if (nvidia->version)
        subject_note(subject, LAYER_DRIVER, HEALTH_PASS, "NVIDIA %s%s%s", nvidia->version,
                     nvidia->cuda ? ", for CUDA up to " : "", nvidia->cuda ? nvidia->cuda : "");
    rules_judge_gpus(subject, nvidia);
    if (!nvidia->broken && nvidia->attached < cards) {
        bool odd = nvidia->attached == 0 || (nvidia->attached > 1 && nvidia->attached % 2 == 1);
        subject_note(subject, LAYER_HARDWARE, odd ? HEALTH_WARN : HEALTH_UNKNOWN,
                     "the driver shows %d of the %d NVIDIA GPUs on the bus", nvidia->attached, cards);
        subject_hint(subject,
                     "that is normal in a container or a job; elsewhere, look for NVRM lines in dmesg");
    }
    EACH(const Card, card, machine->host ? machine->host->cards : NULL)
        judge_card(subject, card, needs,
                   card->vendor == vendor && !card->integrated && (needs->gpus || !needs->suite));
    if (subject->findings->len == 0)
        subject_note(subject, LAYER_HARDWARE, HEALTH_PASS, "no GPU was found");
    /* A run leaves only the workloads that lack GPUs unjudged. */
    if (!needs->before_run && subject->equipment.gpus < needs->most_gpus) {
        subject_note(subject, LAYER_CAPACITY, HEALTH_FAIL, "a workload takes %ld GPU%s, and %.0f can be used",
                     needs->most_gpus, plural(needs->most_gpus), subject->equipment.gpus);
        subject_hint(subject, "use a machine with more GPUs, or pick other workloads with --only");
    }
}

static void judge_opencl(Subject *subject, const Host *host)
{
    if (host->devices_error) {
        subject_note(subject, LAYER_OPENCL, HEALTH_WARN, "listing the devices failed: %s",
                     host->devices_error->message);
        subject_hint(subject,
                     "run 'seatrial-workload devices'; remove broken drivers from /etc/OpenCL/vendors");
    }
    if (!host->devices)
        return;
    g_autoptr(GPtrArray) platforms = words_new();
    bool gpu = false;
    size_t i;
    json_t *device;
    json_array_foreach(json_at(host->devices, "devices"), i, device) {
        const char *id = json_text_at(device, "device_id"), *platform = json_text_at(device, "platform");
        if (!id || !platform || !g_str_has_prefix(id, "opencl"))
            continue;
        gpu |= !text_is(json_text_at(device, "type"), "cpu");
        if (!g_ptr_array_find_with_equal_func(platforms, platform, g_str_equal, NULL))
            words_add(platforms, platform, NULL);
    }
    g_autofree char *names = g_strjoinv(", ", (char **)words_end(platforms));
    if (subject->equipment.gpus > 0 && !gpu) {
        subject_note(subject, LAYER_OPENCL, HEALTH_WARN, "no platform offers a GPU%s%s",
                     *names ? ": there is only " : "", names);
        subject_hint(subject,
                     "OpenCL workloads need libOpenCL.so.1, and a file in /etc/OpenCL/vendors that names the "
                     "vendor's library, such as libnvidia-opencl.so.1");
    } else {
        subject_note(subject, LAYER_OPENCL, HEALTH_PASS, "%s",
                     *names ? names : "no platform, and no GPU to need one");
    }
}

static void judge_cpus(Subject *subject, const Host *host)
{
    if (isnan(host->load)) {
        subject_note(subject, LAYER_LOAD, HEALTH_UNKNOWN, "/proc/loadavg cannot be read");
    } else if (host->load >= fmax(1, 0.1 * host->cpus_online)) {
        subject_note(subject, LAYER_LOAD, HEALTH_WARN,
                     "other processes keep about %.0f of the %.0f CPUs busy",
                     fmin(host->load, host->cpus_online), host->cpus_online);
        subject_hint(subject, "wait for that work or stop it: it would slow a benchmark");
    } else {
        subject_note(subject, LAYER_LOAD, HEALTH_PASS, "the machine is quiet");
    }

    if (!host->governor) {
        subject_note(subject, LAYER_GOVERNOR, HEALTH_UNKNOWN,
                     "the kernel does not control the CPU clock here");
    } else if (text_is(host->governor, "performance")) {
        subject_note(subject, LAYER_GOVERNOR, HEALTH_PASS, "performance");
    } else {
        subject_note(subject, LAYER_GOVERNOR, HEALTH_WARN, "the CPU clock varies under the %s governor",
                     host->governor);
        subject_hint(subject, "as root, run 'cpupower frequency-set -g performance'");
    }

    if (host->cpu_quota < host->cpus_allowed) {
        subject_note(subject, LAYER_QUOTA, HEALTH_WARN,
                     "a cgroup allows the time of %s of the %.0f visible CPUs",
                     number_exact(host->cpu_quota).text, host->cpus_allowed);
        subject_hint(subject,
                     "lift the quota, or keep workloads to that many threads, or they will be throttled");
    } else {
        subject_note(subject, LAYER_QUOTA, HEALTH_PASS, "no quota throttles the CPUs%s%s",
                     isinf(host->memory_limit) ? "" : "; memory is limited to ",
                     isinf(host->memory_limit) ? "" : bytes_rounded(host->memory_limit).text);
    }
}

static void judge_disk(Subject *subject, const Host *host)
{
    double space = subject->equipment.disk;
    if (isnan(space)) {
        subject_note(subject, LAYER_DISK, HEALTH_UNKNOWN, "the free space in %s cannot be read",
                     host->directory);
        return;
    }
    subject_note(subject, LAYER_DISK, space < LITTLE_DISK ? HEALTH_WARN : HEALTH_PASS, "%s free in %s",
                 bytes_rounded(space).text, host->directory);
    if (space < LITTLE_DISK)
        subject_hint(subject, "free some space, or put the results elsewhere with --output");
}

static void warn_of_limit(Subject *subject, const char *what, Figure limit, const char *lift)
{
    subject_note(subject, LAYER_ULIMITS, HEALTH_WARN, "%s is limited to %s", what, limit.text);
    subject_hint(subject, "raise it with 'ulimit %s'", lift);
}

static void judge_limits(Subject *subject, const Host *host)
{
    if (host->open_files < FEW_FILES)
        warn_of_limit(subject, "the number of open files", number_exact(host->open_files), "-n 4096");
    if (isfinite(host->address_space))
        warn_of_limit(subject, "the address space", bytes_rounded(host->address_space), "-v unlimited");
    if (isfinite(host->cpu_time))
        warn_of_limit(subject, "a process's CPU time", duration_rounded(host->cpu_time), "-t unlimited");
    if (host->rdma && host->locked_memory < 0x1p30)
        warn_of_limit(subject, "locked memory, which RDMA needs,", bytes_rounded(host->locked_memory),
                      "-l unlimited");
    if (!subject_has(subject, LAYER_ULIMITS, HEALTH_WARN))
        subject_note(subject, LAYER_ULIMITS, HEALTH_PASS, "none is low enough to matter");
}

void rules_judge_machine(Checkup *checkup, const Machine *machine, const Needs *needs)
{
    Equipment equipment = machine_equipment(machine, needs->vendor);
    Subject *subject = checkup_add_node(checkup, machine->name, &equipment);
    if (machine->nvidia.asked)
        judge_drivers(subject, machine, needs);
    if (machine->host) {
        judge_opencl(subject, machine->host);
        judge_cpus(subject, machine->host);
        judge_disk(subject, machine->host);
        judge_limits(subject, machine->host);
    }
    rules_judge_require(subject, &needs->require);
}
