#include "base/text.h"
#include "gpu/gpu.h"
#include "model/sensors.h"
#include "telemetry/interpret.h"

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

/* The energy counter misses nothing between samples, but not every GPU and sampler has one. */
static double watts(const json_t *card)
{
    double counted = rise(card, COLUMN_ENERGY) / rise(card, COLUMN_ENERGY_TIME);
    return counted > 0 && rise(card, COLUMN_ENERGY_TIME) >= LEAST_COUNTED_S ? counted
                                                                            : mean(card, COLUMN_POWER);
}

static json_t *new_errors(const json_t *card, GpuColumn column)
{
    double count =
        fmax(folded(card, column, FOLD_MOST), in_row(card, "after", column)) - in_row(card, "before", column);
    return json_figure(count >= 0 ? count : NAN);
}

static json_t *reasons(const json_t *card)
{
    static const struct {
        ClockReason bit;
        const char *name;
    } known[] = {
        { REASON_POWER_CAP, "power_cap" },
        { REASON_HARDWARE_SLOWDOWN, "hardware_slowdown" },
        { REASON_SOFTWARE_THERMAL, "software_thermal" },
        { REASON_HARDWARE_THERMAL, "hardware_thermal" },
        { REASON_POWER_BRAKE, "power_brake" },
    };
    double bits = folded(card, COLUMN_REASONS, FOLD_BITS);
    if (!(bits >= 0 && bits < 0x1p62))
        return json_null();
    json_t *names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if ((guint64)bits & known[i].bit)
            json_array_append_new(names, json_string(known[i].name));
    return names;
}

/* A short kernel can hide between samples, but its process holds memory for as long as it has the GPU open.
 * So "unused" needs both to have been still, in an unbroken series of samples. */
static json_t *use(const json_t *card, double seconds)
{
    double most = folded(card, COLUMN_UTILISATION, FOLD_MOST),
           after = in_row(card, "after", COLUMN_UTILISATION);
    if (most > 0 || after > 0)
        return json_string("busy");
    double needed = fmax(LEAST_IDLE_SAMPLES, 0.75 * seconds * 1000 / GPU_PERIOD_MS);
    if (!(folded(card, COLUMN_UTILISATION, FOLD_N) >= needed) || isnan(after))
        return json_null();
    double held =
        fmax(folded(card, COLUMN_MEMORY_USED, FOLD_MOST), in_row(card, "after", COLUMN_MEMORY_USED));
    bool untouched = folded(card, COLUMN_MEMORY_USED, FOLD_N) >= needed &&
                     held - fmin(folded(card, COLUMN_MEMORY_USED, FOLD_LEAST),
                                 in_row(card, "before", COLUMN_MEMORY_USED)) <
                         CONTEXT_MIB &&
                     !isnan(in_row(card, "before", COLUMN_MEMORY_USED));
    return json_string(untouched ? "unused" : "idle");
}

static json_t *serial(const char *row)
{
    g_auto(GStrv) cells = g_strsplit(row, ",", COLUMN_COUNT);
    const char *text = g_strv_length(cells) > COLUMN_SERIAL ? g_strstrip(cells[COLUMN_SERIAL]) : "";
    return json_text(g_ascii_isalnum(*text) && !text_is(text, "N/A") ? text : NULL);
}

json_t *telemetry_gpus(const json_t *raw, double seconds)
{
    json_t *gpus = json_array(), *card;
    size_t i;
    json_array_foreach(json_at(raw, "cards"), i, card) {
        const char *before = json_text_at(card, "before"), *after = json_text_at(card, "after");
        const char *row = before && *before ? before : after ? after : "";
        g_autofree char *uuid = g_strndup(row, strcspn(row, ","));
        const struct {
            const char *name;
            double value;
        } figures[] = {
            { "index", row_number(row, COLUMN_INDEX) < 0 ? NAN : row_number(row, COLUMN_INDEX) },
            { "utilisation", mean(card, COLUMN_UTILISATION) / 100 },
            { "utilisation_before", in_row(card, "before", COLUMN_UTILISATION) / 100 },
            { "memory_used", folded(card, COLUMN_MEMORY_USED, FOLD_MOST) * 0x1p20 },
            { "mhz", mean(card, COLUMN_CLOCK) },
            { "mhz_least", folded(card, COLUMN_CLOCK, FOLD_LEAST) },
            { "mhz_most", folded(card, COLUMN_CLOCK, FOLD_MOST) },
            { "memory_mhz", mean(card, COLUMN_MEMORY_CLOCK) },
            { "watts", watts(card) },
            { "watts_most", folded(card, COLUMN_POWER, FOLD_MOST) },
            { "joules", watts(card) * seconds },
            { "celsius_most", folded(card, COLUMN_TEMPERATURE, FOLD_MOST) },
        };
        json_t *gpu = json_pack("{so so so}", "uuid", json_text(uuid), "serial", serial(row), "use",
                                use(card, seconds));
        for (size_t k = 0; k < G_N_ELEMENTS(figures); k++)
            json_object_set_new(gpu, figures[k].name, telemetry_figure(figures[k].value));
        json_object_set_new(gpu, "throttle_reasons", reasons(card));
        json_object_set_new(gpu, "ecc_corrected", new_errors(card, COLUMN_ECC_CORRECTED));
        json_object_set_new(gpu, "ecc_uncorrected", new_errors(card, COLUMN_ECC_UNCORRECTED));
        json_array_append_new(gpus, gpu);
    }
    return gpus;
}
