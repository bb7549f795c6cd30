/* One machine: its drivers, and whatever else would distort a benchmark on it. */
#include "check/rules/parts.h"

#include "base/quantity.h"
#include "base/text.h"
#include "node/machine.h"

#include <math.h>

enum { FEW_FILES = 1024 };
#define LITTLE_DISK 0x1p30
#define LITTLE_LOCKED_MEMORY 0x1p34

static int count_cards(const MachineDetails *machine, const GpuVendor *vendor)
{
    int count = 0;
    EACH(const CardDetails, details, machine->cards)
        count += details->card.vendor == vendor && !gpu_card_is_passed_through(&details->card);
    return count;
}

/* A container sees every card of its host in sysfs, so one that is out of reach need not be broken. */
static void judge_card(Subject *subject, const CardDetails *details, const RuleInput *input)
{
    const GpuCard *card = &details->card;
    const NodeGpus *gpus = &subject->node.gpus;
    const char *vendor = card->vendor->title;
    if (gpu_card_is_passed_through(card)) {
        subject_note(subject, LAYER_HARDWARE, HEALTH_UNKNOWN, "%s GPU %s is set aside for virtual machines",
                     vendor, card->address);
    } else if (!gpu_card_is_driven(card)) {
        bool counts = card->vendor == gpus->vendor && !card->integrated && input->gpus_matter;
        bool spare = !counts || (input->before_run && gpus->usable > 0);
        g_autofree char *modules = g_strjoinv(" or ", (char **)card->vendor->modules);
        subject_note(subject, LAYER_DRIVER, spare ? HEALTH_WARN : HEALTH_FAIL, "%s GPU %s is bound to %s",
                     vendor, card->address, *card->module ? card->module : "no driver");
        if (text_is(card->module, "nouveau"))
            subject_hint(subject, "blacklist nouveau, install NVIDIA's driver, and reboot");
        else
            subject_hint(subject, "install and load the kernel module %s; dmesg says why it refused a card",
                         modules);
    } else if (!card->vendor->health_command) { /* otherwise the rules for its driver cover this */
        subject_note(subject, LAYER_HARDWARE, HEALTH_PASS, "%s GPU %s%s, driven by %s", vendor, card->address,
                     card->integrated ? " (integrated)" : "", card->module);
        if (*card->barred) {
            subject_note(subject, LAYER_DRIVER, HEALTH_WARN, "%s GPU %s cannot be used without access to %s",
                         vendor, card->address, card->barred);
            subject_hint(subject,
                         "join the group that owns it, usually render; pass it to a container with --device");
        }
    }
}

static void judge_driver(Subject *subject, const GpuDriver *driver, const RuleInput *input)
{
    const MachineDetails *machine = subject->node.machine;
    const char *vendor = driver->vendor->title;
    int cards = count_cards(machine, driver->vendor);
    /* The library may be installed where there is no card, and a container may have been given no GPU. */
    bool spare = driver->absent || (machine->cards && !machine->bus_hidden && cards == 0);
    bool counts = (subject->node.gpus.vendor ?: input->needs->vendor ?: driver->vendor) == driver->vendor;
    bool fatal = counts && (spare ? input->gpus_asked && !input->before_run : input->gpus_matter);
    if (driver->broken && (cards > 0 || !driver->absent))
        subject_note_error(subject, LAYER_DRIVER, fatal ? HEALTH_FAIL : HEALTH_WARN, driver->broken);
    else if (driver->version)
        subject_note(subject, LAYER_DRIVER, HEALTH_PASS, "%s %s%s%s", vendor, driver->version,
                     driver->cuda ? ", for CUDA up to " : "", driver->cuda ?: "");
    /* A driver that gave no answer has lost no GPU in particular. */
    rules_judge_gpus(subject, driver, driver->broken ? NULL : machine->driver_before);
    if (!driver->broken && driver->attached < cards) {
        bool odd = driver->attached == 0 || (driver->attached > 1 && driver->attached % 2 == 1);
        subject_note(subject, LAYER_HARDWARE, odd ? HEALTH_WARN : HEALTH_UNKNOWN,
                     "the driver shows %d of the %d %s GPUs on the bus", driver->attached, cards, vendor);
        subject_hint(subject,
                     "that is normal in a container or a job; elsewhere, look for NVRM lines in dmesg");
    }
}

static void judge_gpus(Subject *subject, const RuleInput *input)
{
    const NodeGpus *gpus = &subject->node.gpus;
    guint earlier = subject->findings->len;
    judge_driver(subject, subject->node.machine->driver, input);
    if (subject->node.machine->sysfs_driver)
        rules_judge_gpus(subject, subject->node.machine->sysfs_driver,
                         subject->node.machine->sysfs_driver_before);
    EACH(const CardDetails, details, subject->node.machine->cards)
        judge_card(subject, details, input);
    if (subject->findings->len == earlier && gpus->usable > 0)
        subject_note(subject, LAYER_HARDWARE, HEALTH_UNKNOWN, "only device files show its %.0f %s GPU%s",
                     gpus->usable, gpus->vendor->title, plural(gpus->usable));
    else if (subject->findings->len == earlier && !subject_has(subject, LAYER_HARDWARE, HEALTH_WARN))
        subject_note(subject, LAYER_HARDWARE, HEALTH_PASS, "no GPU was found");
    if (subject->node.machine->live && gpus->granted < gpus->usable) {
        subject_note(subject, LAYER_CAPACITY, HEALTH_WARN, "%s GPUs", gpus->why_fewer);
        subject_hint(subject, "unless that is meant, %s", gpus->hint);
    }
}

static void judge_opencl(Subject *subject, const OpenclDetails *opencl)
{
    if (opencl->error) {
        subject_note(subject, LAYER_OPENCL, HEALTH_WARN, "listing the devices failed: %s",
                     opencl->error->message);
        subject_hint(subject,
                     "run 'seatrial-workload devices'; remove broken drivers from /etc/OpenCL/vendors");
    }
    if (!opencl->platforms)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    EACH(const char, platform, opencl->platforms)
        g_string_append_printf(names, "%s%s", platform_index ? ", " : "", platform);
    if (subject->node.gpus.granted > 0 && !opencl->gpu) {
        subject_note(subject, LAYER_OPENCL, HEALTH_WARN, "no platform offers a GPU%s%s",
                     names->len ? ": there is only " : "", names->str);
        subject_hint(subject,
                     "OpenCL workloads need libOpenCL.so.1, and a file in /etc/OpenCL/vendors that names the "
                     "vendor's library, such as libnvidia-opencl.so.1");
    } else {
        subject_note(subject, LAYER_OPENCL, HEALTH_PASS, "%s",
                     names->len ? names->str : "no platform, and no GPU to need one");
    }
}

static void judge_cpus(Subject *subject, const MachineDetails *machine)
{
    if (isnan(machine->load)) {
        subject_note(subject, LAYER_LOAD, HEALTH_UNKNOWN, "/proc/loadavg cannot be read");
    } else if (machine->load >= fmax(1, 0.1 * machine->cpus_online)) {
        subject_note(subject, LAYER_LOAD, HEALTH_WARN,
                     "other processes keep about %.0f of the %.0f CPUs busy",
                     fmin(machine->load, machine->cpus_online), machine->cpus_online);
        subject_hint(subject, "wait for that work or stop it: it would slow a benchmark");
    } else {
        subject_note(subject, LAYER_LOAD, HEALTH_PASS, "the machine is quiet");
    }

    if (!machine->governor) {
        subject_note(subject, LAYER_GOVERNOR, HEALTH_UNKNOWN,
                     "the kernel does not control the CPU clock here");
    } else if (text_is(machine->governor, "performance")) {
        subject_note(subject, LAYER_GOVERNOR, HEALTH_PASS, "performance");
    } else {
        subject_note(subject, LAYER_GOVERNOR, HEALTH_WARN, "the CPU clock varies under the %s governor",
                     machine->governor);
        subject_hint(subject, "as root, run 'cpupower frequency-set -g performance'");
    }

    if (subject->node.slot) {
        subject_note(
            subject, LAYER_QUOTA, HEALTH_PASS,
            "$%s declares a slot of %.0f of the %.0f visible CPUs, and workloads are told to keep to it",
            subject->node.slot, subject->node.usable_cpus, machine->cpus_allowed);
    } else if (machine->cpu_quota < machine->cpus_allowed) {
        subject_note(subject, LAYER_QUOTA, HEALTH_WARN,
                     "a cgroup allows the time of %s of the %.0f visible CPUs",
                     number_exact(machine->cpu_quota).text, machine->cpus_allowed);
        subject_hint(subject,
                     "lift the quota, or keep workloads to that many threads, or they will be throttled");
    } else {
        subject_note(subject, LAYER_QUOTA, HEALTH_PASS, "no quota throttles the CPUs%s%s",
                     isinf(machine->memory_limit) ? "" : "; memory is limited to ",
                     isinf(machine->memory_limit) ? "" : bytes_rounded(machine->memory_limit).text);
    }
}

static void judge_disk(Subject *subject, const MachineDetails *machine)
{
    double space = subject->node.disk;
    if (isnan(space)) {
        subject_note(subject, LAYER_DISK, HEALTH_UNKNOWN, "the free space in %s cannot be read",
                     machine->directory);
        return;
    }
    subject_note(subject, LAYER_DISK, space < LITTLE_DISK ? HEALTH_WARN : HEALTH_PASS, "%s free in %s",
                 bytes_rounded(space).text, machine->directory);
    if (space < LITTLE_DISK)
        subject_hint(subject, "free some space, or put the results in another directory");
}

static void warn_of_limit(Subject *subject, const char *what, Figure limit, const char *lift)
{
    subject_note(subject, LAYER_ULIMITS, HEALTH_WARN, "%s is limited to %s", what, limit.text);
    subject_hint(subject, "raise it with 'ulimit %s'", lift);
}

/* It only warns, since the limit is that of one process, and a job may be given another. */
static void judge_locked_memory(Subject *subject, const MachineDetails *machine)
{
    if (machine->rdma && machine->locked_memory < LITTLE_LOCKED_MEMORY) {
        warn_of_limit(subject, "locked memory, which RDMA needs,", bytes_rounded(machine->locked_memory),
                      "-l unlimited");
        subject_refuse(subject, REFUSE_IF_ODD);
    }
}

static void judge_limits(Subject *subject, const MachineDetails *machine)
{
    if (machine->open_files < FEW_FILES)
        warn_of_limit(subject, "the number of open files", number_exact(machine->open_files), "-n 4096");
    if (isfinite(machine->address_space))
        warn_of_limit(subject, "the address space", bytes_rounded(machine->address_space), "-v unlimited");
    if (isfinite(machine->cpu_time))
        warn_of_limit(subject, "a process's CPU time", duration_rounded(machine->cpu_time), "-t unlimited");
    if (!subject_has(subject, LAYER_ULIMITS, HEALTH_WARN))
        subject_note(subject, LAYER_ULIMITS, HEALTH_PASS, "none is low enough to matter");
}

void rules_judge_machine(Subject *subject, const RuleInput *input)
{
    const MachineDetails *machine = subject->node.machine;
    if (machine->driver)
        judge_gpus(subject, input);
    judge_locked_memory(subject, machine);
    if (!machine->live)
        return;
    judge_opencl(subject, &machine->opencl);
    judge_cpus(subject, machine);
    judge_disk(subject, machine);
    judge_limits(subject, machine);
}
