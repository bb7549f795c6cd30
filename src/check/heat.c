#include "check/heat.h"

#include "base/quantity.h"
#include "base/text.h"
#include "check/rules/gpu-rules.h"
#include "model/telemetry.h"
#include "node/machine.h"

#include <math.h>

/* In an air-cooled server, sound GPUs at the back run some 10 C hotter than those at the front. */
enum { HOTTER_THAN_MEDIAN_C = 12, FEWEST_ALIKE = 4 };

typedef struct {
    Subject *subject;
    const Gpu *gpu;
    double celsius;
} Peak;

/* Returns a table from each GPU's UUID to its highest temperature in any attempt. */
static GHashTable *read_peaks(const Record *record, Pool *pool)
{
    GHashTable *peaks = pool_text_table(pool);
    EACH(const Case, bench_case, record->cases)
        EACH(const Step, step, bench_case->steps)
            EACH(const Attempt, attempt, step->attempts)
                if (attempt->telemetry)
                    EACH(GpuTelemetry, seen, attempt->telemetry->gpus) {
                        const double *known = seen->uuid ? g_hash_table_lookup(peaks, seen->uuid) : NULL;
                        if (seen->uuid && seen->celsius_most > (known ? *known : 0))
                            g_hash_table_insert(peaks, (void *)seen->uuid, &seen->celsius_most);
                    }
    return peaks;
}

static int by_model_and_heat(const void *a, const void *b)
{
    const Peak *first = a, *second = b;
    return strcmp(first->gpu->name, second->gpu->name) ?: compare_doubles(&first->celsius, &second->celsius);
}

static void judge_alike(const Peak *peaks, guint count)
{
    double median = peaks[(count - 1) / 2].celsius;
    for (const Peak *peak = peaks; count >= FEWEST_ALIKE && peak < peaks + count; peak++) {
        const Gpu *gpu = peak->gpu;
        double limit = gpu_temperature_limit(gpu);
        if (!(peak->celsius >= limit - NEAR_LIMIT_C && peak->celsius >= median + HOTTER_THAN_MEDIAN_C))
            continue;
        g_autofree char *evidence = g_strdup_printf("it reached %.0f C under the load, where its limit is "
                                                    "%.0f C and the median of %u alike is %.0f C",
                                                    peak->celsius, limit, count, median);
        g_autoptr(GString) text = g_string_new(NULL);
        gpu_describe(text, gpu, evidence);
        subject_note(peak->subject, LAYER_CLOCKS, HEALTH_FAIL, "%s", text->str);
        subject_hint(peak->subject, CHECK_COOLING);
    }
}

void heat_compare(Checkup *checkup, const Record *record)
{
    g_autoptr(Pool) pool = pool_new();
    GHashTable *by_uuid = read_peaks(record, pool);
    GArray *all = pool_values(pool, sizeof(Peak));
    EACH(Subject, subject, checkup->nodes) {
        const MachineDetails *machine = subject->node.machine;
        const GpuDriver *driver = machine ? machine->sysfs_driver ?: machine->driver : NULL;
        if (driver)
            EACH(const Gpu, gpu, driver->gpus) {
                const double *celsius =
                    gpu->uuid && gpu->name ? g_hash_table_lookup(by_uuid, gpu->uuid) : NULL;
                if (celsius)
                    g_array_append_vals(all, &(Peak){ subject, gpu, *celsius }, 1);
            }
    }
    g_array_sort(all, by_model_and_heat);
    for (guint first = 0, count; first < all->len; first += count) {
        const Peak *peaks = &g_array_index(all, Peak, first);
        for (count = 1; first + count < all->len && text_is(peaks[count].gpu->name, peaks->gpu->name);)
            count++;
        judge_alike(peaks, count);
    }
}
