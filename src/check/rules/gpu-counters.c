/* The rules for a GPU's counters of errors and wear. A counter is judged by its increase if there is an
 * earlier reading, and otherwise by its total. */
#include "check/rules/gpu-rules.h"

#include <math.h>

/* A count above one of these warns or fails. */
typedef struct {
    double warn, fail;
} Limits;

typedef struct {
    Layer layer;
    GpuValue value;
    const char *one, *many;
    Limits total, increase;
    const char *fix;
    double per_minute; /* if set, a count fails only if it is known to have come faster than this */
    bool lifetime;     /* the total outlasts a reboot, and shows wear whatever the increase */
    bool slows;        /* a warning about the total fails the node in a fleet */
} CounterRule;

#define NEVER INFINITY
#define RESEAT_NVLINK                                                                                        \
    "'nvidia-smi nvlink -e' names the link; reset the GPU, and reseat or replace it if that recurs"

/* DCGM fails 512 remapped rows, 63 retired pages, 31 replays a minute on a Gen 5 link or 80 in a test, and
 * 100 CRC errors a second. SuperBench found most GPUs with over 10 rows remapped for corrected errors to be
 * slow. */
// clang-format off
static const CounterRule rules[] = {
    { LAYER_ECC, GPU_ECC_CORRECTED, "corrected memory error", "corrected memory errors",
      { 1000, 1e6 }, { 0, 1000 }, "reset the GPU, and replace it if they keep coming" },
    { LAYER_ECC, GPU_ECC_DEFERRED, "deferred memory error", "deferred memory errors",
      { 0, NEVER }, { 0, 0 }, "reset the GPU, and replace it if they keep coming" },
    { LAYER_ECC, GPU_ECC_UNCORRECTED_LIFETIME, "uncorrected memory error", "uncorrected memory errors",
      { 0, NEVER }, { 0, 0 }, REPLACE_GPU_IF_MORE, .lifetime = true },
    { LAYER_ECC, GPU_REMAPPED_CORRECTED, "row remapped for corrected errors", "rows remapped for corrected errors",
      { 10, 511 }, { 0, 10 }, REPLACE_GPU_IF_MORE, .lifetime = true, .slows = true },
    { LAYER_ECC, GPU_REMAPPED_UNCORRECTED, "row remapped for uncorrected errors", "rows remapped for uncorrected errors",
      { 0, 511 }, { 0, 0 }, REPLACE_GPU_IF_MORE, .lifetime = true },
    { LAYER_ECC, GPU_RETIRED_PAGES, "memory page retired", "memory pages retired",
      { 15, 62 }, { 0, 0 }, REPLACE_GPU_IF_MORE, .lifetime = true },
    { LAYER_ECC, GPU_BAD_PAGES, "bad memory page retired", "bad memory pages retired",
      { 0, NEVER }, { 0, 0 }, REPLACE_GPU_IF_MORE, .lifetime = true },
    { LAYER_CLOCKS, GPU_THERMAL_SLOWDOWN_TIME, "s of slowdown for heat by the hardware", "s of slowdown for heat by the hardware",
      { 1, NEVER }, { 1, 1 }, CHECK_COOLING },
    { LAYER_CLOCKS, GPU_POWER_BRAKE_TIME, "s of slowdown by the power brake", "s of slowdown by the power brake",
      { 1, NEVER }, { 1, 1 }, CHECK_POWER },
    { LAYER_PCIE, GPU_PCIE_REPLAYS, "PCIe replay", "PCIe replays",
      { 1000, 1000 }, { 80, 80 }, "reseat the card and its riser", .per_minute = 31 },
    { LAYER_FABRIC, GPU_NVLINK_FAILURES, "NVLink failure", "NVLink failures",
      { 0, 0 }, { 0, 0 }, RESEAT_NVLINK },
    { LAYER_FABRIC, GPU_NVLINK_RECOVERIES, "NVLink recovery", "NVLink recoveries",
      { 0, 10 }, { 0, 0 }, RESEAT_NVLINK },
    { LAYER_FABRIC, GPU_NVLINK_BAD_PACKETS, "NVLink replay or bad packet", "NVLink replays or bad packets",
      { 0, 1000 }, { 0, 0 }, RESEAT_NVLINK },
    { LAYER_FABRIC, GPU_NVLINK_CRC_ERRORS, "NVLink CRC error", "NVLink CRC errors",
      { 100, 1000 }, { 0, 100 }, RESEAT_NVLINK, .per_minute = 6000 },
};
// clang-format on

static Health weigh(const CounterRule *rule, Limits limits, double count, double seconds)
{
    if (count > limits.fail && (rule->per_minute == 0 || count > rule->per_minute * seconds / 60))
        return HEALTH_FAIL;
    return count > limits.warn ? HEALTH_WARN : HEALTH_PASS;
}

static void apply(GArray *remarks, const CounterRule *rule, const GpuInContext *subject)
{
    enum { ASSUMED_LOAD_S = 3600 };
    double total = subject->values[rule->value];
    double earlier = subject->before ? subject->before->values[rule->value] : NAN;
    double increase = total < earlier && !rule->lifetime ? total : total - earlier; /* a reset clears it */
    Health by_increase =
        weigh(rule, rule->increase, increase, subject->seconds >= 0 ? subject->seconds : ASSUMED_LOAD_S);
    Health by_total = weigh(rule, rule->total, total, subject->driver->seconds);
    if (!isnan(increase) && !rule->lifetime)
        by_total = MIN(by_total, HEALTH_WARN);
    Health health = MAX(by_increase, by_total);
    if (health == HEALTH_PASS)
        return;
    bool worn = rule->slows && health == HEALTH_WARN && by_total == HEALTH_WARN,
         rose = by_increase == health && !worn;
    double count = rose ? increase : total;
    const char *when = rose             ? "during the run"
                       : rule->lifetime ? "in its lifetime"
                                        : "since the driver was loaded";
    Remark remark = { rule->layer, health,
                      g_strdup_printf("%.0f %s %s", count, count == 1 ? rule->one : rule->many, when),
                      health == HEALTH_FAIL && rule->lifetime ? REPLACE_GPU : rule->fix,
                      worn ? REFUSE_ALWAYS : REFUSE_NEVER };
    g_array_append_val(remarks, remark);
}

void gpu_remark_on_counters(GArray *remarks, const GpuInContext *subject)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        apply(remarks, &rules[i], subject);
}
