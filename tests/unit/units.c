#include "base/units.h"

#include <glib.h>
#include <math.h>

static void test_units_convert_only_within_their_kind(void)
{
    static const struct {
        double value;
        const char *from, *to;
        double expected; /* NaN if they do not fit */
    } cases[] = {
        { 9, "ms", "s", 0.009 },
        { 2, "min", "ms", 120000 },
        { 5, "µs", "ns", 5000 },
        { 1, "h", "min", 60 },
        { 3, "usec", "us", 3 },
        { 1, "Gi", "bytes", 0x1p30 },
        { 1, "MB", "KiB", 976.5625 },
        { 400, "Gbps", "GB/s", 50 },
        { 1, "GiB/s", "MiB/s", 1024 },
        { 2, "Mbit/s", "bit/s", 2e6 },
        { 60, "TFLOPS", "GFLOP/s", 60000 },
        { 1.5, "kW", "W", 1500 },
        { 2, "kimages/s", "images/s", 2000 },
        { 120, "jobs/min", "jobs/s", 2 },
        { 99, "%", "%", 99 },
        { 400, "/s", "1/s", 400 },
        { 1, "m", "s", NAN },
        { 1, "Ms", "s", NAN },
        { 100, "mb", "bytes", NAN },
        { 100, "Mb", "bytes", NAN },
        { 1, "GB", "GB/s", NAN },
        { 1, "ms", "%", NAN },
        { 1, "jobs/s", "images/s", NAN },
        { 1, "", "s", NAN },
        { 1, "G", "M", NAN },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value = cases[i].value;
        g_test_message("%s to %s", cases[i].from, cases[i].to);
        g_assert_true(unit_convert(&value, cases[i].from, cases[i].to) == !isnan(cases[i].expected));
        g_assert_cmpfloat(value, ==, isnan(cases[i].expected) ? cases[i].value : cases[i].expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/units/convert", test_units_convert_only_within_their_kind);
    return g_test_run();
}
