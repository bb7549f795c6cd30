/* perftest's tables, and a card's vital product data. */
#include "base/os/file.h"
#include "base/text.h"
#include "readers/perftest-table.h"
#include "workloads/rdma/vpd.h"

#include <math.h>

static void test_recordings_give_their_figures(void)
{
    static const struct {
        const char *file;
        guint rows;
        double bytes, bandwidth, latency; /* of the last row */
    } recordings[] = {
        { "write-bw-8M-both-ends.txt", 2, 8388608, 24056.72 * 8 * MIB / 1e9, NAN },
        { "write-bw-all-sizes.txt", 24, 8388608, 23240.68 * 8 * MIB / 1e9, NAN },
        { "write-bw-roce-gbits.txt", 1, 1048576, 99.61, NAN },
        { "write-lat-roce.txt", 1, 2, NAN, 1.85 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(recordings); i++) {
        g_autofree char *path = g_build_filename(g_getenv("SEATRIAL_DATA") ?: SOURCE_DIR "/../shared/data",
                                                 "health/perftest", recordings[i].file, NULL),
                        *text = file_read(path, MIB, NULL, NULL);
        if (!text) {
            g_test_skip("no recordings of perftest in the conformance data");
            return;
        }
        g_autoptr(GArray) rows = perftest_rows(text);
        g_assert_cmpuint(rows->len, ==, recordings[i].rows);
        const PerftestRow *row = &g_array_index(rows, PerftestRow, rows->len - 1);
        g_assert_cmpfloat(row->bytes, ==, recordings[i].bytes);
        g_assert_true(isnan(row->latency) ? fabs(row->bandwidth - recordings[i].bandwidth) < 1e-6
                                          : row->latency == recordings[i].latency);
    }
}

static void test_cut_row_gives_no_wrong_figure(void)
{
    static const char table[] = " #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n"
                                " 65536 5000 0.00 391.25 0.746250\n";
    guint whole = 0;
    for (size_t size = 0; size < sizeof table; size++) {
        g_autofree char *text = g_strndup(table, size);
        g_autoptr(GArray) rows = perftest_rows(text);
        whole += rows->len;
        g_assert_true(!rows->len || g_array_index(rows, PerftestRow, 0).bandwidth == 391.25);
    }
    g_assert_cmpuint(whole, >, 0);
}

static void test_timed_latency_is_its_mean(void)
{
    g_autoptr(GArray) rows =
        perftest_rows(" #bytes #iterations t_avg[usec] tps average\n 2 90000 1.61 310559.01\n");
    g_assert_cmpuint(rows->len, ==, 1);
    g_assert_cmpfloat(g_array_index(rows, PerftestRow, 0).latency, ==, 1.61);
}

static void test_cut_vpd_gives_no_wrong_serial(void)
{
    static const unsigned char vpd[] = "\x82\x02\x00SN\x90\x0e\x00PN\x02SNSN\x06MT123 ";
    for (size_t size = 0; size < sizeof vpd; size++) {
        g_autofree char *serial = vpd_value(vpd, size, "SN");
        g_assert_cmpstr(serial, ==, size == sizeof vpd - 1 ? "MT123" : NULL);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/perftest/recordings-give-their-figures", test_recordings_give_their_figures);
    g_test_add_func("/perftest/cut-row-gives-no-wrong-figure", test_cut_row_gives_no_wrong_figure);
    g_test_add_func("/perftest/timed-latency-is-its-mean", test_timed_latency_is_its_mean);
    g_test_add_func("/perftest/cut-vpd-gives-no-wrong-serial", test_cut_vpd_gives_no_wrong_serial);
    return g_test_run();
}
