/* The shim's sensors through an attempt of hours, on a clock that the test turns. */
#include "base/os/clock.h"
#include "base/os/file.h"
#include "telemetry/interpret.h"

static double turned = 1000;
#define clock_now() turned

// NOLINTBEGIN(bugprone-suspicious-include)
#include "shim/process/confine.c"
#include "shim/sensors/sensors.c"
#define state gpu_state
#include "shim/sensors/gpus.c"
// NOLINTEND(bugprone-suspicious-include)

static void put(const char *zone, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(zone, name, NULL);
    g_assert_true(file_write(path, text, 0600, NULL));
}

static void test_the_report_stays_small_and_loses_no_wrap(void)
{
    enum { WATTS = 400, RANGE_J = 65000, SECONDS = 2 * 3600 };
    g_autofree char *root = g_dir_make_tmp(NULL, NULL), *text = NULL;
    g_autofree char *zone = g_strconcat(root, "/sys/class/powercap/intel-rapl:0", NULL);
    g_setenv("SEATRIAL_SYSROOT", root, TRUE);
    file_make_dirs(zone, NULL);
    put(zone, "name", "package-0\n");
    put(zone, "max_energy_range_uj", "65000000000\n");
    put(zone, "energy_uj", "0\n");
    sensors_open(&(SensorOptions){ .on = true });
    sensors_begin();
    for (double start = turned; turned < start + SECONDS;) {
        turned = fmin(sensors_tick(), start + SECONDS);
        g_autofree char *energy = g_strdup_printf("%.0f\n", 1e6 * fmod(WATTS * (turned - start), RANGE_J));
        put(zone, "energy_uj", energy);
    }
    sensors_end(false);
    file_remove_tree(root, NULL);

    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs("{\"cpu\": 1", out);
    sensors_print(out);
    fputc('}', out);
    fclose(out);
    g_assert_cmpuint(size, <, 32 << 10);
    json_auto_t *report = json_parse("report", text, NULL);
    g_autoptr(Telemetry) telemetry = telemetry_interpret(report);
    g_assert_cmpfloat(telemetry->cpu_joules, ==, WATTS * SECONDS);
    const GArray *times = telemetry_trace(telemetry, TRACE_SECONDS),
                 *watts = telemetry_trace(telemetry, TRACE_CPU_WATTS);
    g_assert_cmpuint(times->len, >=, MOST_SAMPLES / 2);
    for (guint i = 1; i < times->len; i++) {
        g_assert_cmpfloat(g_array_index(times, double, i) - g_array_index(times, double, i - 1), <,
                          SECONDS / 10.0);
        g_assert_cmpfloat(g_array_index(watts, double, i), ==, WATTS);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/telemetry/the-report-stays-small-and-loses-no-wrap",
                    test_the_report_stays_small_and_loses_no_wrap);
    return g_test_run();
}
