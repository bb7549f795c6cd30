#include "base/text.h"
#include "telemetry/interpret-gpus.h"
#include "telemetry/interpret.h"

#include <math.h>

/* The texts are members of the first and the last sample, ten seconds apart, with ' for ". */
static Telemetry *interpret(const char *report, const char *first, const char *last)
{
    g_autofree char *text = g_strdelimit(
        g_strdup_printf("{%s 'sensors': {'samples': [{'at': 0, %s}, {'at': 10, %s}]}}", report, first, last),
        "'", '"');
    json_auto_t *parsed = json_parse("report", text, NULL);
    g_assert_nonnull(parsed);
    return telemetry_interpret(parsed);
}

static void test_counters_become_figures_or_null(void)
{
#define ZONE(name, energy, wraps)                                                                            \
    "{'name': '" name "', 'energy': " #energy ", 'wraps': " #wraps ", 'range': 1e9}"
    static const struct {
        const char *key, *first, *last;
        double expected;
    } cases[] = {
        { "throttled", "'cpu.stat': 'nr_throttled 1\\nthrottled_usec 500000\\n'",
          "'cpu.stat': 'nr_throttled 9\\nthrottled_usec 2500000\\n'", 2 },
        { "throttled", "'cpu.stat': 'throttled_time 0\\n'", "'cpu.stat': 'throttled_time 3000000000\\n'", 3 },
        { "throttled", "'cpu.stat': 'usage_usec 1\\n'", "'cpu.stat': 'usage_usec 2\\n'", NAN },
        { "throttled", "'cpu.stat': 'throttled_usec 9'", "'cpu.stat': 'throttled_usec 1'", NAN },
        { "machine_cpus", "'stat': 'cpu  0 0 0 0 0 0 0 0 0 0'",
          "'stat': 'cpu  900 100 400 2000 0 50 50 500 700 0'", 1.5 },
        { "steal", "'stat': 'cpu  0 0 0 0 0 0 0 0'", "'stat': 'cpu  900 100 400 2000 0 50 50 500'", 0.25 },
        { "steal", "'stat': 'cpu  0 0 0 0'", "'stat': 'cpu  900 100 400 2000'", NAN },
        { "machine_cpus", "'stat': 'cpu  0 0 0 0 0 0 0 0'", "'stat': 'cpu  0 0 0 0 0 0 0 0'", NAN },
        { "pressure_io", "'pressure/io': 'some avg10=9.00 total=1000000'",
          "'pressure/io': 'some avg10=9.00 total=3000000'", 0.2 },
        { "memory_available", "'x': 0", "'meminfo': 'MemFree: 1 kB\\nMemAvailable:   2 kB'", 2048 },
        { "cpu_mhz", "'x': 0", "'khz': [1000000, 0, 3000000]", 2000 },
        { "cpu_joules",
          "'rapl': [" ZONE("package-0", 9e8, 0) "," ZONE("dram", 0, 0) "," ZONE("psys", 0, 0) "]",
          "'rapl': [" ZONE("package-0", 1e8, 3) "," ZONE("dram", 5e6, 0) "," ZONE("psys", 9e8, 0) "]", 2205 },
        { "cpu_joules", "'rapl': [" ZONE("package-0", 5, 0) "]", "'rapl': [" ZONE("package-0", 5, 0) "]",
          NAN },
        { "cpu_joules", "'rapl': [" ZONE("package-0", 0, 0) "," ZONE("package-1", -1, 1) "]",
          "'rapl': [" ZONE("package-0", 5e6, 0) "," ZONE("package-1", -1, 1) "]", NAN },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Telemetry) telemetry = interpret("'cpu': 5,", cases[i].first, cases[i].last);
        json_auto_t *note = json_as_telemetry.write(&telemetry);
        g_autofree char *found = json_format(json_at(note, cases[i].key), STYLE_COMPACT);
        g_test_message("case %zu: %s", i, found);
        if (isnan(cases[i].expected))
            g_assert_cmpstr(found, ==, "null");
        else
            g_assert_cmpfloat(json_figure_at(note, cases[i].key), ==, cases[i].expected);
    }
}

static void test_a_clients_group_is_not_the_workloads(void)
{
    g_autoptr(Telemetry) telemetry =
        interpret("", "'cpu.stat': 'throttled_usec 0'", "'cpu.stat': 'throttled_usec 900'");
    g_assert_cmpfloat(telemetry->seconds, ==, 10);
    g_assert_true(isnan(telemetry->throttled) && isnan(telemetry->cpus));
}

static const GpuTelemetry *interpret_gpu(Telemetry *telemetry, const char *text, double seconds)
{
    json_auto_t *raw = json_parse("raw", text, NULL);
    telemetry_interpret_gpus(telemetry, raw, seconds);
    g_assert_cmpuint(array_length(telemetry->gpus), ==, 1);
    return telemetry->gpus->pdata[0];
}

/* Each fold is [n, first, least, most, sum, bits]. */
static void test_a_gpu_is_unused_only_beyond_doubt(void)
{
    static const struct {
        double seconds;
        const char *utilisation, *memory, *after;
        GpuUse expected;
    } cases[] = {
        { 10, "20,0,0,0,0,0", "20,4,4,4,80,4", "0, 4", GPU_USE_UNUSED },
        { 10, "20,0,0,1,1,1", "20,4,4,4,80,4", "0, 4", GPU_USE_BUSY },
        { 10, "20,0,0,0,0,0", "20,4,4,4,80,4", "3, 4", GPU_USE_BUSY },       /* in its last moment */
        { 10, "20,0,0,0,0,0", "20,4,4,500,576,4", "0, 4", GPU_USE_IDLE },    /* kernels between the samples */
        { 10, "20,0,0,0,0,0", "0,0,0,0,0,0", "0, [N/A]", GPU_USE_IDLE },     /* memory shared with the host */
        { 10, "0,0,0,0,0,0", "20,4,4,4,80,4", "[N/A], 4", GPU_USE_UNKNOWN }, /* MIG */
        { 10, "6,0,0,0,0,0", "6,4,4,4,24,4", "0, 4", GPU_USE_UNKNOWN },      /* the sampler stalled */
        { 10, "20,0,0,0,0,0", "20,4,4,4,80,4", "", GPU_USE_UNKNOWN },
        { 1, "2,0,0,0,0,0", "2,4,4,4,8,4", "0, 4", GPU_USE_UNKNOWN },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("{\"cards\": [{\"before\": \"GPU-a, 0, 0, 4\", \"after\": "
                                                "\"GPU-a, 0, %s\", \"folds\": [[], [], [%s], [%s]]}]}",
                                                cases[i].after, cases[i].utilisation, cases[i].memory);
        g_autoptr(Telemetry) telemetry = telemetry_new();
        const GpuTelemetry *gpu = interpret_gpu(telemetry, text, cases[i].seconds);
        g_assert_cmpint(gpu->use, ==, cases[i].expected);
        g_assert_true(isnan(gpu->watts));
    }
}

static void test_the_energy_counter_outranks_sampled_power(void)
{
    static const char *const afters[] = { "GPU-a,0,,,,,,,,,,,4000,110", "GPU-a,0,,,,,,,,,,,[N/A]" };
    for (int i = 0; i < 2; i++) {
        g_autofree char *text = g_strdup_printf("{\"cards\": [{\"after\": \"%s\", \"folds\": "
                                                "[0,0,0,0,0,0,[2,0,0,0,500],0,0,0,0,0,[1,1000],[1,100]]}]}",
                                                afters[i]);
        g_autoptr(Telemetry) telemetry = telemetry_new();
        g_assert_cmpfloat(interpret_gpu(telemetry, text, 10)->joules, ==, i ? 2500 : 3000);
    }
}

static void test_a_timeline_keeps_its_series_in_step(void)
{
    json_auto_t *report =
        json_parse("report",
                   "{\"sensors\": {\"samples\": [{\"at\": 0}, {\"at\": 2}, {\"at\": 4, \"khz\": [2000]},"
                   "{\"at\": 6}, {\"at\": 6.1}]}}",
                   NULL);
    g_autoptr(Telemetry) telemetry = telemetry_interpret(report);
    json_auto_t *note = json_as_telemetry.write(&telemetry);
    g_autofree char *text = json_format(json_at(note, "timeline"), STYLE_COMPACT);
    g_assert_cmpstr(text, ==, "{\"seconds\":[2,4,6],\"cpu_mhz\":[null,2,null]}");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/telemetry/counters-become-figures-or-null", test_counters_become_figures_or_null);
    g_test_add_func("/telemetry/a-clients-group-is-not-the-workloads",
                    test_a_clients_group_is_not_the_workloads);
    g_test_add_func("/telemetry/a-gpu-is-unused-only-beyond-doubt", test_a_gpu_is_unused_only_beyond_doubt);
    g_test_add_func("/telemetry/a-timeline-keeps-its-series-in-step",
                    test_a_timeline_keeps_its_series_in_step);
    g_test_add_func("/telemetry/the-energy-counter-outranks-sampled-power",
                    test_the_energy_counter_outranks_sampled_power);
    return g_test_run();
}
