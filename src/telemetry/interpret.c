/* Whatever is unknown is NaN here, which arithmetic passes on and which is written as null. */
#include "telemetry/interpret.h"

#include "gpu/sampling.h"
#include "telemetry/interpret-gpus.h"
#include "telemetry/rounding.h"

#include <math.h>
#include <string.h>

enum { TICKS_PER_S = 100, TIMELINE_FROM_S = 5 };

/* The columns of /proc/stat. Guests' time is in USER and NICE already. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, STAT_COLUMNS };

/* The number after LABEL, where that starts a word in SAMPLE's FILE. */
static double labelled(const json_t *sample, const char *file, const char *label)
{
    const char *text = json_string_value(json_object_get(sample, file)), *at = text;
    while (at && (at = strstr(at, label)) && at > text && !g_ascii_isspace(at[-1]))
        at++;
    char *end = NULL;
    double value = at ? g_ascii_strtod(at + strlen(label), &end) : NAN;
    return at && end > at + strlen(label) ? value : NAN;
}

/* Returns how much a counter has grown, or NaN if it went back, which means that it was reset. */
static double growth(const json_t *from, const json_t *to, const char *file, const char *label)
{
    double change = labelled(to, file, label) - labelled(from, file, label);
    return change >= 0 ? change : NAN;
}

static double span(const json_t *from, const json_t *to)
{
    return json_figure_at(to, "at") - json_figure_at(from, "at");
}

static void read_stat(const json_t *sample, double *ticks)
{
    const char *text = json_text_at(sample, "stat");
    char *at = text && g_str_has_prefix(text, "cpu ") ? (char *)text + strlen("cpu ") : "";
    for (int i = 0; i < STAT_COLUMNS; i++) {
        const char *start = at;
        double value = g_ascii_strtod(start, &at);
        ticks[i] = at > start ? value : NAN;
    }
}

/* In CPUs, over the whole machine. */
typedef struct {
    double busy, steal, all;
} Load;

static Load load_between(const json_t *from, const json_t *to)
{
    double before[STAT_COLUMNS], used[STAT_COLUMNS];
    read_stat(from, before);
    read_stat(to, used);
    for (int i = 0; i < STAT_COLUMNS; i++)
        used[i] = (used[i] - before[i]) / TICKS_PER_S / span(from, to);
    Load load = { used[USER] + used[NICE] + used[SYSTEM] + used[IRQ] + used[SOFTIRQ], used[STEAL] };
    load.all = load.busy + load.steal + used[IDLE] + used[IOWAIT];
    /* A sandbox may show a /proc/stat that never moves. */
    return load.all > 0 && load.busy >= 0 && load.steal >= 0 ? load : (Load){ NAN, NAN, NAN };
}

/* Adds up the RAPL zones of the packages and their memory. The other zones overlap these, and would count
 * the same energy twice. */
static double joules_between(const json_t *from, const json_t *to)
{
    double microjoules = 0;
    size_t i;
    json_t *zone;
    json_array_foreach(json_at(to, "rapl"), i, zone) {
        const json_t *before = json_array_get(json_at(from, "rapl"), i);
        const char *name = json_text_at(zone, "name");
        if (!name || !(g_str_has_prefix(name, "package") || g_str_has_prefix(name, "dram")))
            continue;
        double wraps = json_figure_at(zone, "wraps") - json_figure_at(before, "wraps");
        double range = json_figure_at(zone, "range"), energy = json_figure_at(zone, "energy");
        if (energy < 0 || (wraps && range <= 0))
            return NAN;
        microjoules += energy - json_figure_at(before, "energy") + wraps * range;
    }
    return microjoules > 0 ? microjoules / 1e6 : NAN; /* a virtual machine's counters may stand still */
}

typedef struct {
    double count, sum, least, most;
} Spread;

static const Spread no_spread = { 0, 0, NAN, NAN };

static void spread_add(Spread *spread, double value)
{
    if (value >= 0)
        *spread = (Spread){ spread->count + 1, spread->sum + value, fmin(spread->least, value),
                            fmax(spread->most, value) };
}

static double mean(Spread spread)
{
    return spread.count ? spread.sum / spread.count : NAN;
}

static void add_frequencies(Spread *mhz, const json_t *sample)
{
    size_t i;
    json_t *khz;
    json_array_foreach(json_at(sample, "khz"), i, khz)
        if (json_number_value(khz) > 0)
            spread_add(mhz, json_number_value(khz) / 1000);
}

static Spread across_gpus(const json_t *sample, GpuColumn column)
{
    Spread spread = no_spread;
    size_t i;
    json_t *row;
    json_array_foreach(json_at(sample, "gpus"), i, row)
        if (json_is_string(row))
            spread_add(&spread, row_number(json_string_value(row), column));
    return spread;
}

/* A trace begins with its first known value, and is then padded to stay in step with the times. */
static void add_point(Telemetry *telemetry, TraceKind kind, guint position, double value)
{
    GArray *trace = telemetry_trace(telemetry, kind);
    if (!trace && isfinite(value))
        trace = telemetry_add_trace(telemetry, kind);
    while (trace && trace->len <= position) {
        double point = trace->len == position ? sensor_rounded(value) : NAN;
        g_array_append_val(trace, point);
    }
}

static void add_timeline(Telemetry *telemetry, const json_t *samples)
{
    telemetry_begin_timeline(telemetry);
    guint position = 0;
    for (size_t i = 1; i < json_array_size(samples); i++) {
        const json_t *from = json_array_get(samples, i - 1), *to = json_array_get(samples, i);
        if (span(from, to) < 0.5)
            continue; /* the last sample can be too close to the one before to give a rate */
        Spread mhz = no_spread, power = across_gpus(to, COLUMN_POWER);
        add_frequencies(&mhz, to);
        const double values[TRACE_COUNT] = {
            [TRACE_SECONDS] = json_figure_at(to, "at"),
            [TRACE_MACHINE_CPUS] = load_between(from, to).busy,
            [TRACE_CPU_MHZ] = mean(mhz),
            [TRACE_CPU_WATTS] = joules_between(from, to) / span(from, to),
            [TRACE_GPU_UTILISATION] = mean(across_gpus(to, COLUMN_UTILISATION)) / 100,
            [TRACE_GPU_MHZ] = mean(across_gpus(to, COLUMN_CLOCK)),
            [TRACE_GPU_WATTS] = power.count ? power.sum : NAN,
            [TRACE_GPU_CELSIUS] = across_gpus(to, COLUMN_TEMPERATURE).most,
        };
        for (TraceKind kind = 0; kind < TRACE_COUNT; kind++)
            add_point(telemetry, kind, position, values[kind]);
        position++;
    }
}

Telemetry *telemetry_interpret(const json_t *report)
{
    const json_t *samples = json_at(report, "sensors.samples");
    size_t count = json_array_size(samples);
    const json_t *first = json_array_get(samples, 0), *last = json_array_get(samples, count - 1);
    double seconds = span(first, last);
    if (!(seconds > 0))
        return NULL;
    Spread mhz = no_spread, used = no_spread, available = no_spread;
    /* The last sample is taken after the command has ended, so it is used only if there is no other. */
    for (size_t i = 1; i < MAX(2, count - 1); i++) {
        const json_t *sample = json_array_get(samples, i);
        add_frequencies(&mhz, sample);
        spread_add(&available, 1024 * labelled(sample, "meminfo", "MemAvailable:"));
        if (count > 2)
            spread_add(&used, labelled(sample, "memory.current", ""));
    }
    Load load = load_between(first, last);
    double own = json_figure_at(report, "cpu");
    double throttled = fmax(growth(first, last, "cpu.stat", "throttled_usec ") / 1e6,  /* cgroup v2 */
                            growth(first, last, "cpu.stat", "throttled_time ") / 1e9); /* v1 */
    Telemetry *telemetry = telemetry_new();
    telemetry->seconds = sensor_rounded(seconds);
    telemetry->cpus = sensor_rounded(own / seconds);
    telemetry->machine_cpus = sensor_rounded(load.busy);
    telemetry->machine_cpus_total = sensor_rounded(load.all);
    telemetry->steal = sensor_rounded(load.steal ? load.steal / (load.steal + load.busy) : 0);
    telemetry->throttled = sensor_rounded(isnan(own) ? NAN : throttled);
    telemetry->cpu_mhz = sensor_rounded(mean(mhz));
    telemetry->cpu_mhz_least = sensor_rounded(mhz.least);
    telemetry->cpu_mhz_most = sensor_rounded(mhz.most);
    telemetry->pressure_cpu = sensor_rounded(growth(first, last, "pressure/cpu", "total=") / 1e6 / seconds);
    telemetry->pressure_memory =
        sensor_rounded(growth(first, last, "pressure/memory", "total=") / 1e6 / seconds);
    telemetry->pressure_io = sensor_rounded(growth(first, last, "pressure/io", "total=") / 1e6 / seconds);
    telemetry->memory_used = sensor_rounded(isnan(own) ? NAN : used.most);
    telemetry->memory_available = sensor_rounded(available.least);
    telemetry->cpu_joules = sensor_rounded(joules_between(first, last));
    if (json_at(report, "sensors.gpu"))
        telemetry_interpret_gpus(telemetry, json_at(report, "sensors.gpu"), seconds);
    if (seconds >= TIMELINE_FROM_S)
        add_timeline(telemetry, samples);
    return telemetry;
}
