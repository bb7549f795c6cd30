/* The rules for a GPU's present state. A comparison with NaN is false, so no rule fires on an unknown
 * value. */
#include "check/rules/gpu-rules.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

enum {
    PROCESSES_SHOWN = 3,
    LEAST_LIMIT_C = 30, /* a lower "limit" is really a margin, or means that there is none */
    HOT_C = 90,         /* for a GPU that states no limit */
    HBM_LIMIT_C = 95,   /* for a GPU that states no limit for its memory */
};

/* Gives the evidence if CONDITION is true, and otherwise NULL. The caller frees it. */
#define SAY_IF(condition, ...) ((condition) ? g_strdup_printf(__VA_ARGS__) : NULL)

/* Returns the highest VALUE among the node's GPUs of the same model, or NaN. */
static double best_of_same_model(const GpuInContext *subject, GpuValue value)
{
    double best = NAN;
    EACH(const Gpu, other, subject->driver->gpus)
        if (other->name && text_is(other->name, subject->gpu->name))
            best = fmax(best, other->values[value]);
    return best;
}

/* Hardware. */

static char *fault(const GpuInContext *subject)
{
    return g_strdup(subject->gpu->fault);
}

/* Whether VALUE is one that every healthy GPU either reports or says that it does not have. The calls for the
 * other values are newer, and a sandbox that does not know them may return an error. */
static bool is_basic(GpuValue value)
{
    static const GpuValue basic[] = {
        GPU_UTILISATION,
        GPU_MEMORY_UTILISATION,
        GPU_MEMORY_TOTAL,
        GPU_MEMORY_USED,
        GPU_TEMPERATURE,
        GPU_MEMORY_TEMPERATURE,
        GPU_FAN,
        GPU_PERFORMANCE_STATE,
        GPU_CLOCK,
        GPU_MEMORY_CLOCK,
        GPU_POWER,
        GPU_POWER_LIMIT_ENFORCED,
        GPU_CLOCK_REASONS,
        GPU_ECC,
        GPU_ECC_CORRECTED,
        GPU_ECC_UNCORRECTED,
        GPU_ECC_UNCORRECTED_LIFETIME,
        GPU_REMAP_PENDING,
        GPU_REMAP_FAILED,
        GPU_RETIREMENT_PENDING,
        GPU_PCIE_WIDTH,
        GPU_FABRIC,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(basic); i++)
        if (basic[i] == value)
            return true;
    return false;
}

static char *errors_for_readings(const Gpu *gpu, bool basic)
{
    enum { SHOWN = 4 };
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;
    for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++)
        if (gpu->erred[value] && is_basic(value) == basic && count++ < SHOWN)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", gpu_value_name(value));
    if (count > SHOWN)
        g_string_append_printf(names, " and %d more", count - SHOWN);
    if (count == 0 && !basic && gpu->erred_field)
        g_string_append(names, gpu->erred_field);
    return SAY_IF(names->len && !gpu->fault, "the driver answers with an error when asked for: %s",
                  g_strdelimit(names->str, "_", ' '));
}

static char *basic_reading_errs(const GpuInContext *subject)
{
    return errors_for_readings(subject->gpu, true);
}

static char *other_reading_errs(const GpuInContext *subject)
{
    return errors_for_readings(subject->gpu, false);
}

/* This happens when a report is cut short, or when a card has stopped answering in sysfs. */
static char *lacks_readings(const GpuInContext *subject)
{
    static const GpuValue expected[] = { GPU_TEMPERATURE, GPU_FABRIC };
    for (size_t i = 0; subject->gpu->bus_id && subject->values[GPU_MIG] != 1 && i < G_N_ELEMENTS(expected);
         i++)
        if (isnan(subject->values[expected[i]]) && !isnan(best_of_same_model(subject, expected[i])))
            return g_strdup_printf("its %s is not reported, though that of a like GPU is",
                                   gpu_value_name(expected[i]));
    return NULL;
}

/* Memory. */

static char *uncorrected_errors(const GpuInContext *subject)
{
    double count = subject->values[GPU_ECC_UNCORRECTED];
    const char *blocks = subject->gpu->ecc_blocks;
    return SAY_IF(count > 0, "%.0f uncorrected %serror%s since the driver was loaded%s%s", count,
                  blocks ? "" : "memory ", plural(count), blocks ? ", in " : "", blocks ?: "");
}

static char *ecc_off(const GpuInContext *subject)
{
    return SAY_IF(subject->values[GPU_ECC] == 0, "ECC is off, so memory errors go unnoticed");
}

static char *ecc_unknown(const GpuInContext *subject)
{
    return SAY_IF(isnan(subject->values[GPU_ECC_UNCORRECTED]), "no error counts are reported");
}

static char *ecc_sound(const GpuInContext *subject)
{
    const double *v = subject->values;
    bool shown = !isnan(v[GPU_REMAP_PENDING]) || !isnan(v[GPU_RETIREMENT_PENDING]);
    return SAY_IF(v[GPU_ECC_UNCORRECTED] == 0, "no uncorrected errors%s",
                  shown ? ", and no repair pending" : "");
}

/* Heat, power and clocks. */

static guint64 reasons(const GpuInContext *subject)
{
    double mask = subject->values[GPU_CLOCK_REASONS];
    return mask > 0 && mask < 0x1p63 ? (guint64)mask : 0;
}

static const char *and_by_driver(const GpuInContext *subject)
{
    return reasons(subject) & REASON_SOFTWARE_THERMAL ? ", and by the driver for heat" : "";
}

static char *power_brake(const GpuInContext *subject)
{
    return SAY_IF(reasons(subject) & REASON_POWER_BRAKE, "throttled by the power brake%s",
                  and_by_driver(subject));
}

static char *hardware_thermal(const GpuInContext *subject)
{
    return SAY_IF(reasons(subject) & REASON_HARDWARE_THERMAL, "throttled by the hardware for heat");
}

static char *hardware_slowdown(const GpuInContext *subject)
{
    guint64 causes = REASON_HARDWARE_SLOWDOWN | REASON_HARDWARE_THERMAL | REASON_POWER_BRAKE;
    return SAY_IF((reasons(subject) & causes) == REASON_HARDWARE_SLOWDOWN, "throttled by the hardware%s",
                  and_by_driver(subject));
}

static char *software_thermal(const GpuInContext *subject)
{
    return SAY_IF(reasons(subject) & REASON_SOFTWARE_THERMAL, "throttled by the driver for heat");
}

static double limit_or_nan(double limit)
{
    return limit >= LEAST_LIMIT_C ? limit : NAN;
}

/* The degrees that are left to its limit. */
static double margin(const double *v)
{
    double limit = fmin(limit_or_nan(v[GPU_TEMPERATURE_LIMIT]), limit_or_nan(v[GPU_TEMPERATURE_SLOWDOWN]));
    return isnan(v[GPU_TEMPERATURE_MARGIN]) ? limit - v[GPU_TEMPERATURE] : v[GPU_TEMPERATURE_MARGIN];
}

double gpu_temperature_limit(const Gpu *gpu)
{
    return gpu->values[GPU_TEMPERATURE] + margin(gpu->values);
}

static char *heat(const char *part, double celsius, double left, double most_left)
{
    if (!(left <= most_left))
        return NULL;
    g_autofree char *level = isnan(celsius) ? g_strdup("") : g_strdup_printf("at %.0f C, ", celsius);
    return left == 0 ? g_strdup_printf("%s is %sright at its limit", part, level)
                     : g_strdup_printf("%s is %s%.0f C %s its limit", part, level, fabs(left),
                                       left < 0 ? "above" : "below");
}

static char *chip_heat(const double *v, double most_left)
{
    return heat("it", v[GPU_TEMPERATURE], margin(v), most_left);
}

static char *memory_heat(const double *v, double most_left)
{
    double limit =
        v[GPU_MEMORY_TEMPERATURE_LIMIT] >= LEAST_LIMIT_C ? v[GPU_MEMORY_TEMPERATURE_LIMIT] : HBM_LIMIT_C;
    return heat("its memory", v[GPU_MEMORY_TEMPERATURE], limit - v[GPU_MEMORY_TEMPERATURE], most_left);
}

static char *too_hot(const GpuInContext *subject)
{
    return chip_heat(subject->values, 0) ?: memory_heat(subject->values, 0);
}

static char *nearly_too_hot(const GpuInContext *subject)
{
    const double *v = subject->values;
    return chip_heat(v, NEAR_LIMIT_C)
               ?: memory_heat(v, NEAR_LIMIT_C)
               ?: SAY_IF(isnan(margin(v)) && v[GPU_TEMPERATURE] >= HOT_C, "it is at %.0f C, and states no limit", v[GPU_TEMPERATURE]);
}

static char *low_power_limit(const GpuInContext *subject)
{
    double limit = subject->values[GPU_POWER_LIMIT_ENFORCED],
           usual = subject->values[GPU_POWER_LIMIT_DEFAULT];
    return SAY_IF(limit < usual, "the power limit is %.0f W, below the default of %.0f W", limit, usual);
}

static char *low_application_clock(const GpuInContext *subject)
{
    const double *v = subject->values;
    bool memory = v[GPU_APPLICATION_MEMORY_CLOCK] < v[GPU_APPLICATION_MEMORY_CLOCK_DEFAULT];
    double clock = v[memory ? GPU_APPLICATION_MEMORY_CLOCK : GPU_APPLICATION_CLOCK],
           usual = v[memory ? GPU_APPLICATION_MEMORY_CLOCK_DEFAULT : GPU_APPLICATION_CLOCK_DEFAULT];
    return SAY_IF(clock < usual, "the application %sclock is %.0f MHz, below the default of %.0f MHz",
                  memory ? "memory " : "", clock, usual);
}

static char *throttling_unknown(const GpuInContext *subject)
{
    return SAY_IF(isnan(subject->values[GPU_CLOCK_REASONS]), "throttling is not reported");
}

static char *not_throttled(const GpuInContext *subject)
{
    bool cool = margin(subject->values) > 0;
    if (isnan(subject->values[GPU_CLOCK_REASONS]))
        return SAY_IF(cool, "below its temperature limit");
    return g_strdup_printf("not throttled%s", cool ? ", and below its temperature limit" : "");
}

/* PCIe. The generation is not judged, since it drops at idle. */

static char *narrow_link(const GpuInContext *subject)
{
    double width = subject->values[GPU_PCIE_WIDTH], most = subject->values[GPU_PCIE_WIDTH_MAX];
    return SAY_IF(width < most, "the link is x%.0f of x%.0f", width, most);
}

static char *width_unknown(const GpuInContext *subject)
{
    const double *v = subject->values;
    return SAY_IF(isnan(v[GPU_PCIE_WIDTH] + v[GPU_PCIE_WIDTH_MAX]) && !subject->driver->vendor->health_files,
                  "the link's width is not reported");
}

static char *full_width(const GpuInContext *subject)
{
    double width = subject->values[GPU_PCIE_WIDTH];
    return SAY_IF(width >= subject->values[GPU_PCIE_WIDTH_MAX], "the link has its full width, x%.0f", width);
}

/* NVLink and the NVSwitch fabric. */

/* Returns how many NVLinks are up. In MIG mode, which switches them off, it returns NaN. */
static double links_up(const GpuInContext *subject)
{
    return subject->values[GPU_MIG] == 1 ? NAN : subject->values[GPU_NVLINKS_UP];
}

/* A module that is alone may be in a virtual machine of one GPU, which is given no links at all. */
static bool needs_its_links(const GpuInContext *subject)
{
    bool alone = subject->driver->attached == 1 && subject->gpu->index == 0;
    return !isnan(subject->values[GPU_FABRIC]) ||
           (gpu_is_module(subject->gpu) && (!alone || links_up(subject) > 0));
}

static char *links_down(const GpuInContext *subject)
{
    const double *v = subject->values;
    double up = links_up(subject), best = best_of_same_model(subject, GPU_NVLINKS_UP);
    GString *text = g_string_new(NULL);
    if (up == 0)
        g_string_append(text, "no NVLink is up");
    else if (up < v[GPU_NVLINKS])
        g_string_append_printf(text, "%.0f of %.0f NVLinks are up", up, v[GPU_NVLINKS]);
    else
        g_string_append_printf(text, "%.0f NVLinks are up", up);
    if (up < best)
        g_string_append_printf(text, ", where another GPU has %.0f", best);
    guint64 down =
        up > 0 && v[GPU_NVLINKS_DOWN] > 0 && v[GPU_NVLINKS_DOWN] < 0x1p63 ? (guint64)v[GPU_NVLINKS_DOWN] : 0;
    for (int link = 0, count = 0; down >> link; link++)
        if (down >> link & 1)
            g_string_append_printf(text, "%s%d", count++ ? ", " : "; down: link ", link);
    return g_string_free(text, FALSE);
}

static char *links_broken(const GpuInContext *subject)
{
    double up = links_up(subject);
    bool fewer = up < best_of_same_model(subject, GPU_NVLINKS_UP);
    /* The export models have links that are switched off for good. */
    bool partial = up < subject->values[GPU_NVLINKS] && !gpu_name_has(subject->gpu, WORDS("A800", "H800"));
    bool broken = needs_its_links(subject) ? up == 0 || partial || fewer
                                           : fewer && (up > 0 || gpu_is_module(subject->gpu));
    bool lost = subject->before && up < subject->before->values[GPU_NVLINKS_UP];
    return broken || lost ? links_down(subject) : NULL;
}

static char *links_slow(const GpuInContext *subject)
{
    double speed = subject->values[GPU_NVLINK_SPEED],
           best = fmax(subject->values[GPU_NVLINK_SPEED_BEST],
                       best_of_same_model(subject, GPU_NVLINK_SPEED_BEST)),
           before = subject->before ? subject->before->values[GPU_NVLINK_SPEED] : NAN;
    if (speed < (1 - NVLINK_SPEED_SLACK) * before)
        return g_strdup_printf("an NVLink fell from %g to %g GB/s during the run", before, speed);
    return SAY_IF(speed < (1 - NVLINK_SPEED_SLACK) * best,
                  "an NVLink runs at %g GB/s, where others run at %g", speed, best);
}

static char *links_doubtful(const GpuInContext *subject)
{
    double up = links_up(subject);
    bool doubtful = up == 0 ? gpu_is_module(subject->gpu) || best_of_same_model(subject, GPU_NVLINKS_UP) > 0
                            : up < subject->values[GPU_NVLINKS];
    return doubtful ? links_down(subject) : NULL;
}

static bool links_unreported(const GpuInContext *subject)
{
    return isnan(subject->values[GPU_NVLINKS_UP]) && subject->values[GPU_MIG] != 1;
}

static char *links_hidden(const GpuInContext *subject)
{
    double best = best_of_same_model(subject, GPU_NVLINKS_UP);
    return SAY_IF(links_unreported(subject) && needs_its_links(subject) && best > 0,
                  "its NVLinks are not reported, where another GPU has %.0f up", best);
}

static char *links_unknown(const GpuInContext *subject)
{
    if (links_up(subject) == 0)
        return g_strdup("no NVLink is up, as is normal if none is connected");
    return SAY_IF(links_unreported(subject) && !isnan(subject->values[GPU_FABRIC]),
                  "the state of the NVLinks is not reported");
}

static char *links_sound(const GpuInContext *subject)
{
    return SAY_IF(links_up(subject) > 0, "all %.0f NVLinks are up", links_up(subject));
}

static char *unregistered(const GpuInContext *subject)
{
    double state = subject->values[GPU_FABRIC];
    return SAY_IF(state > 0 && state != FABRIC_READY,
                  "registration with the NVSwitch fabric has %s, so CUDA cannot start",
                  state == FABRIC_FAILED        ? "failed"
                  : state == FABRIC_IN_PROGRESS ? "not finished"
                                                : "not started");
}

static char *fabric_unhealthy(const GpuInContext *subject)
{
    static const struct {
        GpuValue flag;
        const char *field;
    } flags[] = {
        { GPU_FABRIC_ROUTE_UNHEALTHY, "Route Unhealthy: True" },
        { GPU_FABRIC_DEGRADED, "Bandwidth: Degraded" },
        { GPU_FABRIC_MISCONFIGURED, "Incorrect Configuration" },
    };
    double summary = subject->values[GPU_FABRIC_HEALTH];
    g_autoptr(GString) fields = g_string_new(summary == FABRIC_LIMITED  ? "Summary: Limited Capacity"
                                             : summary > FABRIC_HEALTHY ? "Summary: Unhealthy"
                                                                        : "");
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (subject->values[flags[i].flag] > 0)
            g_string_append_printf(fields, "%s%s", fields->len ? "; " : "", flags[i].field);
    return SAY_IF(fields->len, "the NVSwitch fabric is unhealthy (%s)", fields->str);
}

static char *registered(const GpuInContext *subject)
{
    return SAY_IF(subject->values[GPU_FABRIC] == FABRIC_READY, "registered with the NVSwitch fabric");
}

/* Processes. */

static char *prohibited(const GpuInContext *subject)
{
    return SAY_IF(subject->values[GPU_COMPUTE_MODE] == COMPUTE_PROHIBITED,
                  "its compute mode prohibits processes");
}

static char *in_use(const GpuInContext *subject)
{
    const double *v = subject->values;
    const GArray *processes = subject->gpu->processes;
    /* A container cannot see other containers' processes, so the load and the memory tell instead. The driver
     * itself takes a few percent of the memory. */
    if (!processes || processes->len == 0)
        return SAY_IF(v[GPU_UTILISATION] >= 0.1 || v[GPU_MEMORY_USED] > 0.1 * v[GPU_MEMORY_TOTAL],
                      "in use by processes that are not listed");
    GString *text = g_string_new("in use by ");
    for (guint i = 0; i < MIN(processes->len, PROCESSES_SHOWN); i++) {
        const GpuProcess *process = &g_array_index(processes, GpuProcess, i);
        g_string_append_printf(text, "%s%s (pid %ld%s%s)", i ? ", " : "",
                               *process->name ? process->name : "a process", process->pid,
                               isnan(process->memory) ? "" : ", ",
                               isnan(process->memory) ? "" : bytes_rounded(process->memory).text);
    }
    if (processes->len > PROCESSES_SHOWN)
        g_string_append_printf(text, " and %u more", processes->len - PROCESSES_SHOWN);
    return g_string_free(text, FALSE);
}

static bool use_is_known(const GpuInContext *subject)
{
    return subject->gpu->processes ||
           !isnan(subject->values[GPU_UTILISATION] + subject->values[GPU_MEMORY_USED]);
}

static char *use_unknown(const GpuInContext *subject)
{
    return SAY_IF(!use_is_known(subject), "its processes are not reported");
}

static char *not_in_use(const GpuInContext *subject)
{
    return SAY_IF(use_is_known(subject), "not in use");
}

typedef struct {
    Layer layer;
    Health health;
    /* If NULL, the rule fires when FLAG is set, and TEXT is the evidence. */
    char *(*evidence)(const GpuInContext *subject);
    const char *text;
    const char *fix; /* if NULL, the vendor's own words for VENDOR_FIX */
    GpuValue flag;
    GpuFix vendor_fix;
    Refusal (*refusal)(const GpuInContext *subject); /* may be NULL */
} StateRule;

#define FLAG(value, evidence) .flag = (value), .text = (evidence)
#define RESET .vendor_fix = FIX_RESET
#define SEE_FABRIC                                                                                           \
    "see Fabric in 'nvidia-smi -q' and the fabric manager's log; reset the GPU, and check its switches and " \
    "cables"

// clang-format off
static const StateRule rules[] = {
    { LAYER_HARDWARE, HEALTH_FAIL, fault, .vendor_fix = FIX_LOST_GPU },
    { LAYER_HARDWARE, HEALTH_FAIL, basic_reading_errs, .vendor_fix = FIX_LOST_GPU },
    { LAYER_HARDWARE, HEALTH_FAIL, FLAG(GPU_INFOROM_CORRUPT, "its InfoROM, which records its memory errors, is corrupt"),
      .fix = "power the node off and on; if it stays so, have the vendor reflash or replace the GPU" },
    { LAYER_HARDWARE, HEALTH_UNVERIFIED, lacks_readings,
      .fix = "if this is a saved report, save the whole of it; otherwise look in dmesg" },
    { LAYER_HARDWARE, HEALTH_WARN, other_reading_errs, .vendor_fix = FIX_LOST_GPU },

    { LAYER_ECC, HEALTH_FAIL, FLAG(GPU_REMAP_FAILED, "a bad memory row could not be remapped"), .fix = REPLACE_GPU },
    { LAYER_ECC, HEALTH_FAIL, FLAG(GPU_RETIREMENT_FAILED, "a bad memory page could not be retired"), .fix = REPLACE_GPU },
    { LAYER_ECC, HEALTH_FAIL, FLAG(GPU_MEMORY_UNREPAIRABLE, "it has unrepairable memory"), .fix = REPLACE_GPU },
    { LAYER_ECC, HEALTH_FAIL, FLAG(GPU_SRAM_THRESHOLD_EXCEEDED, "its uncorrected SRAM errors have exceeded the threshold"),
      .fix = REPLACE_GPU },
    { LAYER_ECC, HEALTH_FAIL, uncorrected_errors, RESET },
    { LAYER_ECC, HEALTH_FAIL, FLAG(GPU_REMAP_PENDING, "a bad memory row waits to be remapped"), RESET },
    { LAYER_ECC, HEALTH_FAIL, FLAG(GPU_RETIREMENT_PENDING, "a bad memory page waits to be retired"), RESET },
    { LAYER_ECC, HEALTH_FAIL, FLAG(GPU_CHANNEL_REPAIR_PENDING, "a memory channel has a repair pending"), RESET },
    { LAYER_ECC, HEALTH_FAIL, FLAG(GPU_TPC_REPAIR_PENDING, "a processing cluster (TPC) has a repair pending"), RESET },
    { LAYER_ECC, HEALTH_WARN, FLAG(GPU_BANKS_WITHOUT_SPARES, "a memory bank has no spare row left"),
      .fix = "plan to replace the GPU: the next bad row of that bank cannot be remapped" },
    { LAYER_ECC, HEALTH_WARN, ecc_off, .vendor_fix = FIX_ECC_OFF, .refusal = gpu_refuse_if_odd_or_module },
    { LAYER_ECC, HEALTH_UNKNOWN, ecc_unknown },
    { LAYER_ECC, HEALTH_PASS, ecc_sound },

    { LAYER_CLOCKS, HEALTH_FAIL, power_brake, .fix = CHECK_POWER },
    { LAYER_CLOCKS, HEALTH_FAIL, hardware_thermal, .fix = CHECK_COOLING },
    { LAYER_CLOCKS, HEALTH_FAIL, hardware_slowdown, .fix = "check the cooling and the power supplies" },
    { LAYER_CLOCKS, HEALTH_FAIL, too_hot, .fix = CHECK_COOLING },
    { LAYER_CLOCKS, HEALTH_WARN, software_thermal, .fix = "check the cooling" },
    { LAYER_CLOCKS, HEALTH_WARN, nearly_too_hot, .fix = CHECK_COOLING, .refusal = gpu_refuse_if_far_hotter },
    { LAYER_CLOCKS, HEALTH_WARN, low_power_limit, .vendor_fix = FIX_POWER_LIMIT,
      .refusal = gpu_refuse_if_odd },
    { LAYER_CLOCKS, HEALTH_WARN, low_application_clock, .fix = "unless that is meant, restore it with 'nvidia-smi -rac'",
      .refusal = gpu_refuse_if_odd },
    { LAYER_CLOCKS, HEALTH_UNKNOWN, throttling_unknown },
    { LAYER_CLOCKS, HEALTH_PASS, not_throttled },

    { LAYER_PCIE, HEALTH_WARN, narrow_link, .fix = "unless the slot is that narrow, reseat the card and its riser" },
    { LAYER_PCIE, HEALTH_UNKNOWN, width_unknown },
    { LAYER_PCIE, HEALTH_PASS, full_width },

    { LAYER_FABRIC, HEALTH_FAIL, unregistered,
      .fix = "install and start nvidia-fabricmanager, of the same version as the driver" },
    { LAYER_FABRIC, HEALTH_FAIL, fabric_unhealthy, .fix = SEE_FABRIC },
    { LAYER_FABRIC, HEALTH_FAIL, links_broken, .fix = SEE_LINKS },
    { LAYER_FABRIC, HEALTH_FAIL, links_slow, .fix = SEE_LINKS },
    { LAYER_FABRIC, HEALTH_UNVERIFIED, links_hidden, .fix = SEE_LINKS },
    { LAYER_FABRIC, HEALTH_WARN, links_doubtful, .fix = SEE_LINKS },
    { LAYER_FABRIC, HEALTH_WARN, FLAG(GPU_FABRIC_ROUTE_RECOVERY, "the NVSwitch fabric is recovering a route"),
      .fix = SEE_FABRIC },
    { LAYER_FABRIC, HEALTH_WARN, FLAG(GPU_FABRIC_TIMEOUT_RECOVERY, "the NVSwitch fabric is recovering from an access timeout"),
      .fix = SEE_FABRIC },
    { LAYER_FABRIC, HEALTH_UNKNOWN, links_unknown },
    { LAYER_FABRIC, HEALTH_PASS, links_sound },
    { LAYER_FABRIC, HEALTH_PASS, registered },

    { LAYER_PROCESSES, HEALTH_FAIL, prohibited, .fix = "allow them with 'nvidia-smi -c DEFAULT'" },
    { LAYER_PROCESSES, HEALTH_WARN, in_use, .fix = "wait for that work or stop it: it would slow a benchmark",
      .refusal = gpu_refuse_if_left_over },
    { LAYER_PROCESSES, HEALTH_UNKNOWN, use_unknown },
    { LAYER_PROCESSES, HEALTH_PASS, not_in_use },
};
// clang-format on

void gpu_remark_on_state(GArray *remarks, const GpuInContext *subject)
{
    for (const StateRule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        Remark remark = { rule->layer, rule->health,
                          rule->evidence ? rule->evidence(subject)
                                         : SAY_IF(subject->values[rule->flag] > 0, "%s", rule->text),
                          rule->fix ?: subject->driver->vendor->fixes[rule->vendor_fix],
                          rule->refusal ? rule->refusal(subject) : REFUSE_NEVER };
        if (remark.evidence)
            g_array_append_val(remarks, remark);
    }
}
