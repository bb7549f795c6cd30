/* The rules for the memory controllers' error counts (EDAC). */
#include "base/text.h"
#include "check/health/host.h"

#include <math.h>

#define CONTROLLERS "/sys/devices/system/edac/mc"

/* Limits on one DIMM's corrected errors in a day. Healthy memory has one now and then. */
enum { SOME_ERRORS = 10, MANY_ERRORS = 1000, DAY_S = 86400 };

typedef struct {
    double corrected; /* during the load, if there was one */
    double uncorrected;
} MemoryErrors;

/* PREFIX is the path of the counters without "ce_count". A counter that has fallen was reset. */
static MemoryErrors read_errors(const Inspection *inspection, const char *prefix)
{
    double corrected = fmax(0, snapshot_number(inspection->now, "%sce_count", prefix)),
           earlier = snapshot_number(inspection->before, "%sce_count", prefix);
    return (MemoryErrors){ earlier <= corrected ? corrected - earlier : corrected,
                           fmax(0, snapshot_number(inspection->now, "%sue_count", prefix)) };
}

/* Returns whether it found anything. */
static bool judge_errors(const Inspection *inspection, const char *part, MemoryErrors errors)
{
    double seconds =
        inspection->before ? inspection->seconds : snapshot_number(inspection->now, "/proc/uptime");
    double daily = errors.corrected / fmax(1, seconds / DAY_S);
    if (errors.uncorrected > 0)
        inspection_note(inspection, LAYER_MEMORY, HEALTH_FAIL,
                        "replace the DIMM; the BMC's event log names its slot",
                        "%s: %.0f uncorrected error%s since the boot", part, errors.uncorrected,
                        plural(errors.uncorrected));
    else if (inspection->before ? errors.corrected > 0 : daily >= SOME_ERRORS)
        inspection_note(inspection, LAYER_MEMORY, daily >= MANY_ERRORS ? HEALTH_FAIL : HEALTH_WARN,
                        "reseat the DIMM, and replace it if the count keeps rising",
                        "%s: %.0f corrected error%s %s", part, errors.corrected, plural(errors.corrected),
                        inspection->before ? "during the load" : "since the boot");
    else
        return false;
    return true;
}

/* A controller's counts include those of its DIMMs. */
static bool judge_controller(const Inspection *inspection, const char *controller)
{
    Pool *pool = inspection->now->pool;
    const char *directory = pool_printf(pool, CONTROLLERS "/%s", controller);
    MemoryErrors rest = read_errors(inspection, pool_printf(pool, "%s/", directory));
    bool found = false;
    EACH(const char, dimm, snapshot_list(inspection->now, "%s", directory)) {
        if (!g_str_has_prefix(dimm, "dimm") && !g_str_has_prefix(dimm, "rank"))
            continue;
        MemoryErrors errors = read_errors(inspection, pool_printf(pool, "%s/%s/dimm_", directory, dimm));
        const char *label = snapshot_text(inspection->now, "%s/%s/dimm_label", directory, dimm);
        found |=
            judge_errors(inspection,
                         label && *label ? pool_printf(pool, "DIMM %s", label)
                                         : pool_printf(pool, "%s of memory controller %s", dimm, controller),
                         errors);
        rest.corrected -= errors.corrected;
        rest.uncorrected -= errors.uncorrected;
    }
    return judge_errors(inspection, pool_printf(pool, "memory controller %s", controller), rest) || found;
}

void host_judge_edac(const Inspection *inspection)
{
    const GPtrArray *controllers = snapshot_list(inspection->now, CONTROLLERS);
    bool found = false, unread = snapshot_item(inspection->now, CONTROLLERS).state != ITEM_ABSENT;
    EACH(const char, controller, controllers) {
        found |= judge_controller(inspection, controller);
        unread |= isnan(snapshot_number(inspection->now, CONTROLLERS "/%s/ue_count", controller));
    }
    if (unread)
        inspection_note(inspection, LAYER_MEMORY, HEALTH_UNKNOWN, NULL,
                        "EDAC's counts of errors cannot be read");
    else if (controllers->len > 0 && !found)
        inspection_note(
            inspection, LAYER_MEMORY, HEALTH_PASS, NULL, "EDAC counts no uncorrected errors, and %s",
            inspection->before ? "no corrected ones during the load" : "few or no corrected ones");
}
