/* The health of a machine's NVIDIA GPUs. A comparison with NaN is false, so no rule fires on an unknown. */
#include "check/rules/parts.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

enum { PROCESSES_SHOWN = 3 };

/* What one rule says of one GPU. */
typedef struct {
    Health health;
    char message[320];
    const char *hint;
} Remark;

G_GNUC_PRINTF(3, 4) static Remark remark(Health health, const char *hint, const char *format, ...)
{
    g_autofree char *message = FORMAT_ARGUMENTS(format);
    Remark result = { .health = health, .hint = hint };
    g_strlcpy(result.message, message, sizeof result.message);
    return result;
}

static const Remark silent = { HEALTH_PASS };

static Remark rule_ecc(const Gpu *gpu, const GPtrArray *all G_GNUC_UNUSED)
{
    static const char reset[] = "stop its processes and reset it with 'nvidia-smi -r -i N', or reboot";
    const double *v = gpu->values;
    if (v[GPU_REMAP_FAILED] > 0)
        return remark(HEALTH_FAIL, "replace the GPU", "a bad memory row could not be remapped");
    if (v[GPU_ECC_UNCORRECTED] > 0)
        return remark(HEALTH_FAIL, reset, "%.0f uncorrected memory error%s since the driver was loaded",
                      v[GPU_ECC_UNCORRECTED], plural(v[GPU_ECC_UNCORRECTED]));
    if (v[GPU_REMAP_PENDING] > 0)
        return remark(HEALTH_FAIL, reset, "a bad memory row waits to be remapped");
    if (v[GPU_RETIREMENT_PENDING] > 0)
        return remark(HEALTH_FAIL, reset, "a bad memory page waits to be retired");
    if (v[GPU_ECC_UNCORRECTED_LIFETIME] > 0)
        return remark(HEALTH_WARN, "replace the GPU if that number grows",
                      "%.0f uncorrected memory error%s in its lifetime", v[GPU_ECC_UNCORRECTED_LIFETIME],
                      plural(v[GPU_ECC_UNCORRECTED_LIFETIME]));
    if (v[GPU_ECC] == 0)
        return remark(HEALTH_WARN, "'nvidia-smi -e 1' and a reboot switch it on",
                      "ECC is off, so memory errors go unnoticed");
    if (isnan(v[GPU_ECC_UNCORRECTED]))
        return remark(HEALTH_UNKNOWN, NULL, "no error counts are reported");
    return remark(HEALTH_PASS, NULL, "no uncorrected errors, and no repair pending");
}

static Remark rule_clocks(const Gpu *gpu, const GPtrArray *all G_GNUC_UNUSED)
{
    const double *v = gpu->values;
    if (isnan(v[GPU_CLOCK_REASONS]))
        return remark(HEALTH_UNKNOWN, NULL, "throttling is not reported");
    guint64 reasons = (guint64)v[GPU_CLOCK_REASONS];
    const char *also = reasons & REASON_SOFTWARE_THERMAL ? ", and by the driver for heat" : "";
    if (reasons & REASON_POWER_BRAKE)
        return remark(HEALTH_FAIL, "check the power supplies and their cables",
                      "throttled by the power brake%s", also);
    if (reasons & REASON_HARDWARE_THERMAL)
        return remark(HEALTH_FAIL, "check the fans, the airflow and the heat sink",
                      "throttled by the hardware for heat");
    if (reasons & REASON_HARDWARE_SLOWDOWN)
        return remark(HEALTH_FAIL, "check the cooling and the power supplies", "throttled by the hardware%s",
                      also);
    if (reasons & REASON_SOFTWARE_THERMAL)
        return remark(HEALTH_WARN, "check the cooling", "throttled by the driver for heat");
    if (v[GPU_POWER_LIMIT_ENFORCED] < v[GPU_POWER_LIMIT_DEFAULT])
        return remark(HEALTH_WARN, "unless that is meant, restore it with 'nvidia-smi -pl WATTS'",
                      "the power limit is %.0f W, below the default of %.0f W", v[GPU_POWER_LIMIT_ENFORCED],
                      v[GPU_POWER_LIMIT_DEFAULT]);
    if (v[GPU_APPLICATION_CLOCK] < v[GPU_APPLICATION_CLOCK_DEFAULT])
        return remark(HEALTH_WARN, "unless that is meant, restore it with 'nvidia-smi -rac'",
                      "the application clock is %.0f MHz, below the default of %.0f MHz",
                      v[GPU_APPLICATION_CLOCK], v[GPU_APPLICATION_CLOCK_DEFAULT]);
    return remark(HEALTH_PASS, NULL, "not throttled");
}

/* The generation is not judged, since it drops at idle. */
static Remark rule_pcie(const Gpu *gpu, const GPtrArray *all G_GNUC_UNUSED)
{
    double width = gpu->values[GPU_PCIE_WIDTH], most = gpu->values[GPU_PCIE_WIDTH_MAX];
    if (isnan(width) || isnan(most))
        return remark(HEALTH_UNKNOWN, NULL, "the link's width is not reported");
    if (width < most)
        return remark(HEALTH_WARN, "unless the slot is that narrow, reseat the card and its riser",
                      "the link is x%.0f of x%.0f", width, most);
    return remark(HEALTH_PASS, NULL, "the link has its full width, x%.0f", width);
}

static Remark rule_nvlinks(const Gpu *gpu, const GPtrArray *all)
{
    static const char hint[] = "see 'nvidia-smi nvlink -s'; reset the GPU, and reseat it if links stay down";
    double links = gpu->values[GPU_NVLINKS], up = gpu->values[GPU_NVLINKS_UP], best = up;
    if (isnan(links) || gpu->values[GPU_MIG] == 1) /* MIG switches them off */
        return silent;
    EACH(const Gpu, other, all)
        if (text_is(other->name, gpu->name))
            best = fmax(best, other->values[GPU_NVLINKS_UP]);
    /* A PCIe card may have no bridge at all, or only some. */
    if (up < best)
        return remark(up > 0 || !isnan(gpu->values[GPU_FABRIC]) ? HEALTH_FAIL : HEALTH_WARN, hint,
                      "%.0f NVLinks are up, where another GPU has %.0f", up, best);
    if (up > 0 && up < links)
        return remark(HEALTH_WARN, hint, "%.0f of %.0f NVLinks are up", up, links);
    return up > 0 ? remark(HEALTH_PASS, NULL, "all %.0f NVLinks are up", up)
                  : remark(HEALTH_UNKNOWN, NULL, "no NVLink is up, as is normal if none is connected");
}

static Remark rule_fabric(const Gpu *gpu, const GPtrArray *all G_GNUC_UNUSED)
{
    static const char hint[] = "install and start nvidia-fabricmanager, of the same version as the driver";
    double state = gpu->values[GPU_FABRIC];
    if (isnan(state))
        return silent;
    if (state == FABRIC_READY)
        return remark(HEALTH_PASS, NULL, "registered with the NVSwitch fabric");
    return remark(HEALTH_FAIL, hint, "registration with the NVSwitch fabric has %s, so CUDA cannot start",
                  state == FABRIC_FAILED        ? "failed"
                  : state == FABRIC_IN_PROGRESS ? "not finished"
                                                : "not started");
}

static Remark rule_processes(const Gpu *gpu, const GPtrArray *all G_GNUC_UNUSED)
{
    static const char hint[] = "wait for that work or stop it: it would slow a benchmark";
    const double *v = gpu->values;
    if (v[GPU_COMPUTE_MODE] == COMPUTE_PROHIBITED)
        return remark(HEALTH_FAIL, "allow them with 'nvidia-smi -c DEFAULT'",
                      "its compute mode prohibits processes");
    g_autoptr(GString) users = g_string_new(NULL);
    guint count = gpu->processes ? gpu->processes->len : 0;
    for (guint i = 0; i < MIN(count, PROCESSES_SHOWN); i++) {
        const GpuProcess *process = &g_array_index(gpu->processes, GpuProcess, i);
        g_string_append_printf(users, "%s%s (pid %ld%s%s)", i ? ", " : "",
                               *process->name ? process->name : "a process", process->pid,
                               isnan(process->memory) ? "" : ", ",
                               isnan(process->memory) ? "" : bytes_rounded(process->memory).text);
    }
    if (count > PROCESSES_SHOWN)
        g_string_append_printf(users, " and %u more", count - PROCESSES_SHOWN);
    if (count > 0)
        return remark(HEALTH_WARN, hint, "in use by %s", users->str);
    /* A container is not shown others' processes. The driver itself takes a few percent of the memory. */
    if (v[GPU_UTILISATION] >= 0.1 || v[GPU_MEMORY_USED] > 0.1 * v[GPU_MEMORY_TOTAL])
        return remark(HEALTH_WARN, hint, "in use by processes that are not listed");
    return gpu->processes ? remark(HEALTH_PASS, NULL, "not in use")
                          : remark(HEALTH_UNKNOWN, NULL, "its processes are not reported");
}

/* "GPU 2 (0000:75:00.0)". Drivers pad the PCI domain to eight digits, and lspci to four. */
static void name_gpu(GString *out, const Gpu *gpu)
{
    g_string_append_printf(out, "GPU %d", gpu->index);
    if (gpu->bus_id)
        g_string_append_printf(out, " (%s)",
                               gpu->bus_id + (g_str_has_prefix(gpu->bus_id, "00000000:") ? 4 : 0));
}

/* Says each different remark once, with the GPUs that it is true of. */
static void apply(Subject *subject, Layer layer, Remark (*rule)(const Gpu *, const GPtrArray *),
                  const GPtrArray *gpus)
{
    g_autofree Remark *remarks = g_new0(Remark, gpus->len);
    Health worst = HEALTH_PASS;
    EACH(const Gpu, gpu, gpus) {
        remarks[gpu_index] = gpu->fault ? silent : rule(gpu, gpus);
        worst = MAX(worst, remarks[gpu_index].health);
    }
    EACH(const Gpu, gpu, gpus) {
        const Remark first = remarks[gpu_index];
        if (!*first.message || (first.health == HEALTH_PASS && worst != HEALTH_PASS))
            continue;
        g_autoptr(GString) which = g_string_new("GPUs");
        guint count = 0;
        for (guint i = gpu_index; i < gpus->len; i++)
            if (text_is(remarks[i].message, first.message)) {
                g_string_append_printf(which, "%s %u", count++ ? "," : "", i);
                remarks[i] = silent;
            }
        if (count == 1)
            name_gpu(g_string_truncate(which, 0), gpu);
        bool all = count == gpus->len;
        subject_note(subject, layer, first.health, "%s%s%s", all ? "" : which->str, all ? "" : ": ",
                     first.message);
        if (first.hint)
            subject_hint(subject, "%s", first.hint);
    }
}

void rules_judge_gpus(Subject *subject, const GpuDriver *driver, const GpuDriver *before G_GNUC_UNUSED)
{
    int count = driver->gpus->len, sliced = 0;
    EACH(const Gpu, gpu, driver->gpus) {
        sliced += gpu->values[GPU_MIG] == 1;
        if (!gpu->fault)
            continue;
        g_autoptr(GString) name = g_string_new(NULL);
        name_gpu(name, gpu);
        subject_note(subject, LAYER_HARDWARE, HEALTH_FAIL, "%s %s", name->str, gpu->fault);
        subject_hint(subject, "look for Xid lines in dmesg; reboot, and replace the GPU if it recurs");
    }
    /* A report of one GPU was asked for with -i. Any other that is incomplete was probably cut short. */
    bool chosen = count == 1 && ((const Gpu *)driver->gpus->pdata[0])->processes;
    if (count < driver->attached)
        subject_note(subject, LAYER_HARDWARE, chosen ? HEALTH_UNKNOWN : HEALTH_UNVERIFIED,
                     "the report describes only %d of the %d GPUs", count, driver->attached);
    if (count > 0 && !subject_has(subject, LAYER_HARDWARE, HEALTH_FAIL)) {
        g_autofree char *mig = g_strdup_printf(", %d of them in MIG mode", sliced);
        subject_note(subject, LAYER_HARDWARE, HEALTH_PASS, "%d %s GPU%s%s", count, driver->vendor->title,
                     count == 1 ? " answers" : "s answer",
                     sliced == 0       ? ""
                     : sliced == count ? ", in MIG mode"
                                       : mig);
    }
    apply(subject, LAYER_ECC, rule_ecc, driver->gpus);
    apply(subject, LAYER_CLOCKS, rule_clocks, driver->gpus);
    apply(subject, LAYER_PCIE, rule_pcie, driver->gpus);
    apply(subject, LAYER_FABRIC, rule_nvlinks, driver->gpus);
    apply(subject, LAYER_FABRIC, rule_fabric, driver->gpus);
    apply(subject, LAYER_PROCESSES, rule_processes, driver->gpus);
}
