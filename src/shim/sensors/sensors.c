#include "shim/sensors/sensors.h"

#include "base/os/clock.h"
#include "base/os/small-files.h"
#include "base/os/sysroot.h"
#include "shim/process/confine.h"
#include "shim/sensors/gpus.h"

#include <dirent.h>
#include <math.h>
#include <sched.h>

enum {
    /* When there are this many, every other sample is dropped and the spacing doubles. */
    MOST_SAMPLES = 24,
    MOST_ZONES = 64,
    MOST_FREQUENCIES = 16,
    LONGEST_PAUSE_S = 8, /* too short for an energy counter to wrap twice, or a sampler's pipe to fill */
};

/* The kernel counts time in hundredths of a second, so a shorter command is not sampled. */
#define SHORTEST_S 0.1
#define POWERCAP "%s/sys/class/powercap/"

typedef struct {
    char dir[32];
    double energy;
    long wraps;
} Zone;

static struct {
    bool on, running;
    double began, spacing, next_tick, next_sample;
    char *samples[MOST_SAMPLES + 1];
    int sample_count, zone_count;
    Zone zones[MOST_ZONES];
} state;

static void find_zones(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, POWERCAP, sysroot());
    DIR *dir = opendir(path);
    for (const struct dirent *entry; dir && state.zone_count < MOST_ZONES && (entry = readdir(dir));)
        if (strncmp(entry->d_name, "intel-rapl:", strlen("intel-rapl:")) == 0) /* AMD's have this name too */
            snprintf(state.zones[state.zone_count++].dir, sizeof state.zones->dir, "%.31s", entry->d_name);
    if (dir)
        closedir(dir);
}

static double zone_number(const Zone *zone, const char *file)
{
    char text[32];
    return read_small(text, sizeof text, POWERCAP "%s/%s", sysroot(), zone->dir, file) ? strtod(text, NULL)
                                                                                       : -1;
}

static void read_zones(void)
{
    for (Zone *zone = state.zones; zone < state.zones + state.zone_count; zone++) {
        /* After one missed reading the zone stays invalid, since the counter may have wrapped unseen. */
        double energy = zone->energy < 0 ? -1 : zone_number(zone, "energy_uj");
        zone->wraps += energy < zone->energy;
        zone->energy = energy;
    }
}

static void put_zones(FILE *out)
{
    fputs(",\"rapl\":[", out);
    for (const Zone *zone = state.zones; zone < state.zones + state.zone_count; zone++) {
        char name[32];
        read_small(name, sizeof name, POWERCAP "%s/name", sysroot(), zone->dir);
        fputs(zone == state.zones ? "{\"name\":" : ",{\"name\":", out);
        put_json_string(out, name);
        fprintf(out, ",\"energy\":%.0f,\"wraps\":%ld,\"range\":%.0f}", zone->energy, zone->wraps,
                zone_number(zone, "max_energy_range_uj"));
    }
    fputc(']', out);
}

/* Samples only a few of our CPUs, evenly spread, because reading a CPU's clock can interrupt it. */
static void put_frequencies(FILE *out)
{
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE] = { 0 };
    sched_getaffinity(0, sizeof set, set);
    int count = CPU_COUNT_S(sizeof set, set), stride = (count + MOST_FREQUENCIES - 1) / MOST_FREQUENCIES;
    char text[32];
    fputs(",\"khz\":[", out);
    for (int cpu = 0, seen = 0, found = 0; seen < count; cpu++)
        if (CPU_ISSET_S(cpu, sizeof set, set) && seen++ % stride == 0 &&
            read_small(text, sizeof text, "%s/sys/devices/system/cpu/cpu%d/cpufreq/scaling_cur_freq",
                       sysroot(), cpu))
            fprintf(out, "%s%ld", found++ ? "," : "", strtol(text, NULL, 10));
    fputc(']', out);
}

static void put_text(FILE *out, const char *key, const char *text)
{
    fprintf(out, ",\"%s\":", key);
    put_json_string(out, text);
}

static void put_proc(FILE *out, const char *file, int lines)
{
    char text[256], *end = text;
    if (!read_small(text, sizeof text, "%s/proc/%s", sysroot(), file))
        return;
    while (lines-- > 0 && *end)
        end += strcspn(end + 1, "\n") + 1;
    *end = '\0';
    put_text(out, file, text);
}

static void take_sample(double at)
{
    char text[512];
    size_t size;
    FILE *out = open_memstream(&state.samples[state.sample_count++], &size);
    fprintf(out, "{\"at\":%.6f", at);
    put_proc(out, "stat", 1);
    put_proc(out, "pressure/cpu", 1);
    put_proc(out, "pressure/memory", 1);
    put_proc(out, "pressure/io", 1);
    if (cgroup_read_throttling(text, sizeof text))
        put_text(out, "cpu.stat", text);
    put_zones(out);
    if (at > 0) { /* gauges, unlike counters, need no reading before the start */
        put_proc(out, "meminfo", 3);
        if (cgroup_read("memory", "memory.current", text, sizeof text) ||
            cgroup_read("memory", "memory.usage_in_bytes", text, sizeof text))
            put_text(out, "memory.current", text);
        put_frequencies(out);
        gpus_put_rows(out);
    }
    fputc('}', out);
    fclose(out);
}

static void thin_samples(void)
{
    for (int i = 1; i < state.sample_count; i++)
        if (i % 2)
            free(state.samples[i]);
        else
            state.samples[i / 2] = state.samples[i];
    state.sample_count /= 2;
    state.spacing *= 2;
}

void sensors_open(const SensorOptions *options)
{
    if (!(state.on = options->on))
        return;
    find_zones();
    if (options->gpus)
        gpus_open(options);
}

bool sensors_ready(void)
{
    return gpus_ready();
}

void sensors_begin(void)
{
    if (!(state.running = state.on))
        return;
    gpus_begin();
    read_zones();
    take_sample(0);
    state.began = clock_now();
    state.spacing = 1;
    state.next_tick = state.next_sample = state.began + state.spacing;
}

double sensors_tick(void)
{
    if (!state.running)
        return INFINITY;
    double now = clock_now();
    if (now < state.next_tick)
        return state.next_tick;
    gpus_drain();
    read_zones();
    if (now >= state.next_sample) {
        state.next_sample = now + state.spacing;
        take_sample(now - state.began);
        if (state.sample_count == MOST_SAMPLES)
            thin_samples();
    }
    return state.next_tick =
               now + LONGEST_PAUSE_S < state.next_sample ? now + LONGEST_PAUSE_S : state.next_sample;
}

void sensors_end(bool hurried)
{
    double at = clock_now() - state.began;
    if (state.running && at >= SHORTEST_S) {
        gpus_drain();
        read_zones();
        take_sample(at);
    }
    gpus_close(state.running && at >= SHORTEST_S && !hurried);
    state.running = false;
}

void sensors_print(FILE *report)
{
    if (state.sample_count < 2)
        return;
    fputs(",\"sensors\":{\"samples\":[", report);
    for (int i = 0; i < state.sample_count; i++)
        fprintf(report, "%s%s", i ? "," : "", state.samples[i]);
    fputc(']', report);
    gpus_print(report);
    fputc('}', report);
}
