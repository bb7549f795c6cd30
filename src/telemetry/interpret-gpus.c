#include "telemetry/interpret-gpus.h"

#include "base/text.h"
#include "gpu/driver.h"
#include "gpu/sampling.h"
#include "telemetry/rounding.h"

#include <math.h>

enum {
    LEAST_IDLE_SAMPLES = 4,
    LEAST_COUNTED_S = 1, /* the energy counter moves only about ten times a second */
    CONTEXT_MIB = 16,    /* less than any process takes by opening a GPU */
};

static double in_row(const json_t *card, const char *which, GpuColumn column)
{
    double value = json_text_at(card, which) ? row_number(json_text_at(card, which), column) : -1;
    return value < 0 ? NAN : value;
}

static double folded(const json_t *card, GpuColumn column, FoldItem item)
{
    const json_t *fold = json_array_get(json_at(card, "folds"), column);
    return json_number_value(json_array_get(fold, FOLD_N)) > 0 ? json_figure_value(json_array_get(fold, item))
                                                               : NAN;
}

static double mean(const json_t *card, GpuColumn column)
{
    return folded(card, column, FOLD_SUM) / folded(card, column, FOLD_N);
}

static double rise(const json_t *card, GpuColumn column)
{
    return in_row(card, "after", column) - folded(card, column, FOLD_FIRST);
}

/* The energy counter is preferred, since it misses nothing between samples, but not every GPU and sampler has
 * one. */
static double watts(const json_t *card)
{
    double counted = rise(card, COLUMN_ENERGY) / rise(card, COLUMN_ENERGY_TIME);
    return counted > 0 && rise(card, COLUMN_ENERGY_TIME) >= LEAST_COUNTED_S ? counted
                                                                            : mean(card, COLUMN_POWER);
}

static double new_errors(const json_t *card, GpuColumn column)
{
    double count =
        fmax(folded(card, column, FOLD_MOST), in_row(card, "after", column)) - in_row(card, "before", column);
    return count >= 0 ? count : NAN;
}

static Throttles throttles(const json_t *card)
{
    static const ClockReason driver_bits[THROTTLE_COUNT] = {
        [THROTTLE_POWER_CAP] = REASON_POWER_CAP,
        [THROTTLE_HARDWARE_SLOWDOWN] = REASON_HARDWARE_SLOWDOWN,
        [THROTTLE_SOFTWARE_THERMAL] = REASON_SOFTWARE_THERMAL,
        [THROTTLE_HARDWARE_THERMAL] = REASON_HARDWARE_THERMAL,
        [THROTTLE_POWER_BRAKE] = REASON_POWER_BRAKE,
    };
    double bits = folded(card, COLUMN_REASONS, FOLD_BITS);
    Throttles found = { .known = bits >= 0 && bits < 0x1p62 };
    for (Throttle reason = 0; found.known && reason < THROTTLE_COUNT; reason++)
        found.seen[reason] = (guint64)bits & driver_bits[reason];
    return found;
}

/* A short kernel can hide between samples, but its process holds memory for as long as it has the GPU open.
 * So a GPU is unused only if neither its load nor its memory moved, in a series of samples with no gaps. */
static GpuUse use(const json_t *card, double seconds)
{
    double most = folded(card, COLUMN_UTILISATION, FOLD_MOST),
           after = in_row(card, "after", COLUMN_UTILISATION);
    if (most > 0 || after > 0)
        return GPU_USE_BUSY;
    double needed = fmax(LEAST_IDLE_SAMPLES, 0.75 * seconds * 1000 / GPU_PERIOD_MS);
    if (!(folded(card, COLUMN_UTILISATION, FOLD_N) >= needed) || isnan(after))
        return GPU_USE_UNKNOWN;
    double held =
        fmax(folded(card, COLUMN_MEMORY_USED, FOLD_MOST), in_row(card, "after", COLUMN_MEMORY_USED));
    bool untouched = folded(card, COLUMN_MEMORY_USED, FOLD_N) >= needed &&
                     held - fmin(folded(card, COLUMN_MEMORY_USED, FOLD_LEAST),
                                 in_row(card, "before", COLUMN_MEMORY_USED)) <
                         CONTEXT_MIB &&
                     !isnan(in_row(card, "before", COLUMN_MEMORY_USED));
    return untouched ? GPU_USE_UNUSED : GPU_USE_IDLE;
}

static const char *serial(const char *row)
{
    g_auto(GStrv) cells = g_strsplit(row, ",", COLUMN_COUNT);
    const char *text = g_strv_length(cells) > COLUMN_SERIAL ? g_strstrip(cells[COLUMN_SERIAL]) : "";
    return g_intern_string(g_ascii_isalnum(*text) && !text_is(text, "N/A") ? text : NULL);
}

static void interpret_card(GpuTelemetry *gpu, const json_t *card, double seconds)
{
    const char *before = json_text_at(card, "before"), *after = json_text_at(card, "after");
    const char *row = before && *before ? before : after ? after : "";
    g_autofree char *uuid = g_strndup(row, strcspn(row, ","));
    gpu->uuid = g_intern_string(uuid);
    gpu->serial = serial(row);
    gpu->use = use(card, seconds);
    gpu->index = row_number(row, COLUMN_INDEX) < 0 ? NAN : row_number(row, COLUMN_INDEX);
    gpu->utilisation = sensor_rounded(mean(card, COLUMN_UTILISATION) / 100);
    gpu->utilisation_before = sensor_rounded(in_row(card, "before", COLUMN_UTILISATION) / 100);
    gpu->memory_used = sensor_rounded(folded(card, COLUMN_MEMORY_USED, FOLD_MOST) * 0x1p20);
    gpu->mhz = sensor_rounded(mean(card, COLUMN_CLOCK));
    gpu->mhz_least = sensor_rounded(folded(card, COLUMN_CLOCK, FOLD_LEAST));
    gpu->mhz_most = sensor_rounded(folded(card, COLUMN_CLOCK, FOLD_MOST));
    gpu->memory_mhz = sensor_rounded(mean(card, COLUMN_MEMORY_CLOCK));
    gpu->watts = sensor_rounded(watts(card));
    gpu->watts_most = sensor_rounded(folded(card, COLUMN_POWER, FOLD_MOST));
    gpu->joules = sensor_rounded(watts(card) * seconds);
    gpu->celsius_most = sensor_rounded(folded(card, COLUMN_TEMPERATURE, FOLD_MOST));
    gpu->throttle_reasons = throttles(card);
    gpu->ecc_corrected = new_errors(card, COLUMN_ECC_CORRECTED);
    gpu->ecc_uncorrected = new_errors(card, COLUMN_ECC_UNCORRECTED);
}

void telemetry_interpret_gpus(Telemetry *telemetry, const json_t *raw, double seconds)
{
    size_t i;
    json_t *card;
    json_array_foreach(json_at(raw, "cards"), i, card)
        interpret_card(telemetry_add_gpu(telemetry), card, seconds);
    if (telemetry->gpus) {
        telemetry->gpu_wait = sensor_rounded(json_figure_at(raw, "waited"));
        return;
    }
    const char *complaint = json_text_at(raw, "complaint");
    g_autofree char *why =
        text_excerpt(complaint && *complaint ? complaint : "the driver did not answer", 200);
    telemetry_set_gpu_error(telemetry, why);
}
