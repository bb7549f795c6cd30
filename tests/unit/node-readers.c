/* The readers of the tools that test a node: dcgmi diag, perftest, nvbandwidth, gpu-burn, HPL, STREAM and
 * hyperfine. readers.c tries their fixtures with every cut, prefix and encoding. */
#include "base/os/file.h"
#include "base/text.h"
#include "readers/formats.h"

#include <math.h>

#define RULE "---------------------------------------------------------------------------------------\n"

/* The fixture NAME, with each pair of EDITS replacing the first text by the second. */
static char *edited(const char *name, const char *const *edits)
{
    g_autofree char *path = g_build_filename(SOURCE_DIR, "tests/fixtures/readers", name, NULL);
    char *text = file_read(path, MIB, NULL, NULL);
    for (; edits && *edits; edits += 2) {
        g_auto(GStrv) pieces = g_strsplit(text, edits[0], -1);
        if (!pieces[1])
            g_error("%s does not have '%s'", name, edits[0]);
        g_free(text);
        text = g_strjoinv(edits[1], pieces);
    }
    return text;
}

static GPtrArray *read_text(const char *text)
{
    GPtrArray *runs = formats_read(NULL, "log", text, strlen(text), NULL);
    g_assert_nonnull(runs);
    return runs;
}

/* Reads two texts as one file, and frees them. */
static GPtrArray *read_joined(char *first, char *second)
{
    g_autofree char *text = g_strconcat(first, second, NULL);
    g_free(first);
    g_free(second);
    return read_text(text);
}

static const ToolRun *run_at(const GPtrArray *runs, guint index)
{
    g_assert_cmpuint(index, <, runs->len);
    return runs->pdata[index];
}

static void assert_value(const ToolRun *run, const char *metric, double value)
{
    const Sample *sample = attempt_sample(run->attempt, metric);
    if (!sample || fabs(sample->value - value) > 1e-4 * value)
        g_error("%s: expected %s %g, found %g", run->format->name, metric, value,
                sample ? sample->value : NAN);
}

/* REASON is part of why the first run that failed did so, or NULL if none may fail. */
static void assert_reason(const GPtrArray *runs, const char *reason)
{
    const char *found = NULL;
    EACH(const ToolRun, run, runs)
        found = found ?: run->attempt->reason;
    if (reason ? !found || !strstr(found, reason) : found != NULL)
        g_error("%s: expected \"%s\", found \"%s\"", run_at(runs, 0)->format->name, reason ?: "",
                found ?: "");
}

static void test_recordings_give_their_right_readings(void)
{
    static const struct {
        const char *file, *reason, *metric;
        double value;
    } recordings[] = {
        { "dcgm/v3-r1.json", NULL, "passed", 9 },
        { "dcgm/v3-r3.json", NULL, "passed", 15 },
        { "dcgm/v3-r3.json", NULL, "skipped", 1 },
        { "dcgm/v3-r3.json", NULL, "to_device", 13.11 },
        { "dcgm/v3-r3.json", NULL, "gflops", 11103.02 },
        { "dcgm/v3-r3.json", NULL, "power", 70 },
        { "dcgm/v3-malformed-fail.json", "'CUDA Main Library' failed: Cannot open library" },
        { "dcgm/v4.2-r1-fail.json", "only because persistence mode is off", "failed", 1 },
        { "dcgm/v4.5-r2-ran.json", "only because persistence mode is off", "to_device", 58.88 },
        { "dcgm/v4.5-r2-skipped.json", "the hardware was not tested", "skipped", 2 },
        { "nvbandwidth/v0.6-gh200.txt", NULL, "host_to_device_memcpy_ce", 269.33 },
        { "nvbandwidth/v0.6-gh200.txt", NULL, "host_device_latency_sm", 772.58 },
        { "nvbandwidth/v0.6-gh200.txt", NULL, "waived", 17 },
        { "perftest/write-bw-8M-both-ends.txt", NULL, "bandwidth_8MiB", 201.8 },
        { "perftest/write-bw-all-sizes.txt", NULL, "bandwidth_2B", 5.30 * 8 * MIB / 1e9 },
        { "perftest/write-bw-all-sizes.txt", NULL, "bandwidth_8MiB", 23240.68 * 8 * MIB / 1e9 },
        { "perftest/write-bw-roce-gbits.txt", NULL, "bandwidth_1MiB", 99.61 },
        { "perftest/write-lat-roce.txt", NULL, "latency_2B", 1.85 },
        { "perftest/write-lat-roce.txt", NULL, "mean_latency_2B", 1.87 },
        { "perftest/write-lat-roce.txt", NULL, "p99_latency_2B", 2.45 },
        { "gpu-burn/8xa100.txt", NULL, "gflops", 16890 },
        { "gpu-burn/8xa100.txt", NULL, "fastest_gflops", 17093 },
        { "hpl/netlib-arm.txt", NULL, "gflops", 29.874 },
        { "hpl/intel.txt", NULL, "gflops", 668.032 },
        { "hpl/no-result-row.txt", "it counts 1 test, and has 0 rows" },
        { "stream/zen.txt", NULL, "triad", 363208.7 },
        { "stream/4-threads.txt", NULL, "triad", 23314 },
        { "stream/no-rows.txt", "it lacks the row 'Copy:'" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(recordings); i++) {
        g_autofree char *path = g_build_filename(g_getenv("SEATRIAL_DATA") ?: SOURCE_DIR "/../shared/data",
                                                 "health", recordings[i].file, NULL),
                        *text = file_read(path, MIB, NULL, NULL);
        if (!text) {
            g_test_skip("no recordings of these tools in the conformance data");
            return;
        }
        g_autoptr(GPtrArray) runs = read_text(text);
        assert_reason(runs, recordings[i].reason);
        g_assert_cmpuint(runs->len, ==, 1);
        if (recordings[i].metric)
            assert_value(run_at(runs, 0), recordings[i].metric, recordings[i].value);
    }
}

static void test_trouble_is_not_passed_over(void)
{
    static const struct {
        const char *file, *edits[5], *reason;
        bool wrong_answer;
    } cases[] = {
        { "stream.log", { "Solution Validates", "Failed Validation on array a[]" }, "answer is wrong", true },
        { "stream.log", { "160000.5", "inf" }, "triad has no rate" },
        { "stream.log", { "Add: ", "Copy:" }, "several runs are mixed" },
        { "hpl.log", { "End of Tests.", "End of Tests.\nSuccess=0" }, "HPC Challenge failed" },
        { "hpl.log", { "PASSED", "FAILED" }, "answer is wrong", true },
        { "hpl.log", { "2.50000000e-03", "2.50000000e+03" }, "the scaled residual is 2500", true },
        { "hpl.log", { "...... PASSED", "" }, "was not checked" },
        { "hpl.log", { "0 tests skipped", "1 tests skipped" }, "1 tests skipped" },
        { "hpl.log", { "Finished      1", "Finished      2" }, "counts 2 tests, and has 1 row" },
        { "hpl.log", { "\nFinished", "HPL ERROR from process # 0, on line 1\nFinished" }, "HPL ERROR" },
        { "hyperfine-2.json", { "code\": 0", "code\": 137" }, "exited with 137" },
        { "hyperfine.json", { "        0\n", "        3\n" }, "run 1 of the command exited with 3" },
        { "hyperfine.json", { "        0\n", "        null\n" }, "a signal ended it" },
        { "gpu-burn.log", { "GPU 1: OK", "GPU 1: FAULTY" }, "GPU 1 is FAULTY", true },
        { "gpu-burn.log",
          { "29000 Gflop/s)   errors: 0 - 0", "29000 Gflop/s)   errors: 0 - 7  (WARNING!)" },
          "GPU 1 gave wrong answers",
          true },
        { "gpu-burn.log", { "900 (50000", "-1 (50000" }, "GPU 0 died" },
        { "gpu-burn.log", { "800 (48500", "200 (49000" }, "GPU 1 finished no work after 20% of the run" },
        { "gpu-burn.log", { "proc'd:", "" }, "lacks the progress" },
        { "gpu-burn.log",
          { "GPU 1: NVIDIA H200", "Unable to determine the device handle for gpu" },
          "device handle" },
        { "nvbandwidth.log", { "52.50", " 0.00", "107.75", "55.25" }, "moved nothing for GPU 1" },
        { "nvbandwidth.log", { "52.50", "  N/A", "107.75", "55.25" }, "measured nothing for GPU 1" },
        { "nvbandwidth.log", { " 1    820.25       N/A\n", "" }, "do not add up" },
        { "nvbandwidth.log",
          { "Waived:", "Running one_to_all_read_ce." },
          "lacks the result of one_to_all_read_ce" },
        { "nvbandwidth.log", { "Waived:", "ERROR: Testcase x not found!" }, "Testcase x not found" },
        { "nvbandwidth.log",
          { "Waived:", " Invalid value when checking the pattern at 0x1" },
          "Invalid value",
          true },
        { "nvbandwidth.json", { "Waived", "Running" }, "all_to_one_write_ce has no result" },
        { "nvbandwidth.json", { "Passed", "Waived" }, "every test was waived" },
        { "nvbandwidth.json", { "\"version\"", "\"error\" : \"no device\", \"version\"" }, "no device" },
        { "dcgm.json",
          { "\"status\": \"Pass\"", "\"status\": \"Fail\", \"warnings\": [{\"warning\": \"replays\"}]" },
          "'pcie' failed on GPU 1: replays" },
        { "dcgm.json", { "\"status\": \"Pass\"", "\"status\": \"Warn\"" }, "'pcie' failed on GPU 1" },
        { "dcgm.json",
          { "\"status\": \"Pass\"", "\"status\": \"Skip\"" },
          "skipped on GPU 1, and ran on others" },
        { "dcgm.json", { "Skip", "Fail" }, "'nvbandwidth' failed" },
        { "dcgm.json", { "\"nvbandwidth\"", "\"memory\"" }, "the hardware was not tested" },
        { "dcgm.json",
          { "\"test_categories\"", "\"runtime_error\" : \"paused\", \"x\"" },
          "could not run: paused" },
        { "dcgm.json",
          { "{\n\t\"DCGM", "{\"iterations\": [{\"DCGM", "\n}\n", "}], \"Overall Result\": \"Fail\"}" },
          "overall result is 'Fail'" },
        { "dcgm.log", { "GPU1: Pass", "GPU1: Fail" }, "'software' failed on GPU 1" },
        { "dcgm.log",
          { "GPU0: Pass", "Pass - GPUs: 0, 2", "GPU1: Pass", "Fail - GPU: 1" },
          "failed on GPU: 1" },
        { "dcgm.log",
          { "Successfully", "Running iteration 1 of 2...\nSuccessfully" },
          "its last iterations" },
        { "perftest.log", { "380.25", "0.00" }, "nothing was moved at 32KiB" },
        { "perftest.log", { "380.25", "-nan" }, "a row is cut off" },
        { "perftest.log", { " 65536", " Completion with error at client\n 65536" }, "Completion with error" },
        { "perftest.log", { " 65536", "VALIDATION: FAILED - 1 error(s)\n 65536" }, "VALIDATION", true },
        { "perftest.json", { "390.50", "0.00" }, "nothing was moved" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = edited(cases[i].file, cases[i].edits);
        g_autoptr(GPtrArray) runs = read_text(text);
        assert_reason(runs, cases[i].reason);
        g_assert_cmpint(run_at(runs, 0)->attempt->wrong_answer, ==, cases[i].wrong_answer);
    }
}

static void test_other_releases_and_options_are_read(void)
{
    static const struct {
        const char *file, *edits[9], *metric;
        double value;
    } cases[] = {
        { "stream.log",
          { "Best Rate MB/s ", "  Rate (MB/s)  ", "Number of Threads", "" },
          "triad",
          160000.5 },
        { "hpl.log",
          { "HPLinpack 2.3", "HPL-NVIDIA 24.3.0", "WR11C2R4", "WC0", "e+02", "e+02 ( 6.253e+01)" },
          "gflops",
          500.25 },
        { "hpl.log",
          { "HPLinpack", "HPLinpack 2.0 -- \nBegin of HPL section.\nHPLinpack" },
          "gflops",
          500.25 },
        { "hyperfine-2.json", { 0 }, "seconds", 0.25 },
        { "hyperfine.json", { "exit_codes", "memory_usage_byte", "        0\n", "4096" }, "memory", 4096 },
        { "gpu-burn.log", { "C\n", "C ", "61 C - 66 C", "-- - --" }, "gflops", 48500 },
        { "nvbandwidth.log", { " N/A", "0.00", "Waived:", "Waiving all_to_one_write_ce." }, "waived", 1 },
        { "nvbandwidth.log",
          { "SUM", "&&&& PERF", "107.75", "107.75 +GB/s" },
          "device_to_device_latency_sm",
          820.25 },
        { "nvbandwidth.json", { 0 }, "device_to_device_bidirectional_memcpy_read_ce_read2", 388.5 },
        { "dcgm.json",
          { "DCGM Diag", "DCGM GPU Diag", "entity_id", "gpu_id", "\"results\" : [", "\"results\" : [ null," },
          "to_device",
          52.5 },
        { "dcgm.log", { "52.50 GB/s             |", "5 |\n|  | 1.50 GB/s |" }, "to_device", 51.5 },
        { "perftest.log", { "Gb/sec", "MB/sec" }, "bandwidth_64KiB", 390.5 * 8 * MIB / 1e9 },
        { "perftest.log",
          { "[Mpps]", "[Mpps]    CPU_Util[%]", "539", "539 6.25", "820", "820 6.25" },
          "best_bandwidth",
          390.5 },
        { "perftest.log",
          { "BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]",
            "t_min[usec] t_max[usec] t_typical[usec]" },
          "latency_64KiB",
          0.74482 },
        { "perftest.log",
          { " 32768", " 65536", "820\n" RULE, "820\n 65536 5000 0.00 385.00 0.734329\n" },
          "bandwidth_64KiB",
          385 },
        { "perftest.json", { "390.50", "46551.25" }, "bandwidth_64KiB", 390.5 },
        { "perftest.json", { "\"", "" }, "bandwidth_64KiB", 390.5 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = edited(cases[i].file, cases[i].edits);
        g_autoptr(GPtrArray) runs = read_text(text);
        assert_reason(runs, NULL);
        g_assert_cmpuint(runs->len, ==, 1);
        assert_value(run_at(runs, 0), cases[i].metric, cases[i].value);
    }
}

static void test_unlike_runs_are_kept_apart(void)
{
    static const char *const cases[][4] = {
        { "stream.log", "counted = 16", "counted = 8" },
        { "stream.log", "80000000", "1000" },
        { "hpl.log", "30000", "20000" },
        { "hpl.log", " 192 ", " 256 " },
        { "hpl.log", "2     4", "1     8" },
        { "hpl.log", "WR11C2R4", "WR00C2R4" },
        { "hyperfine-2.json", "\"6\"", "\"9\"" },
        { "hyperfine.json", "gzip", "xz" },
        { "hyperfine.json", "\"6\"", "\"9\"" },
        { "gpu-burn.log", "FLOATS", "DOUBLES" },
        { "gpu-burn.log", "FLOATS", "FLOATS, using Tensor Cores" },
        { "gpu-burn.log", "60 seconds", "600 seconds" },
        { "gpu-burn.log", "GPU-aaaa", "GPU-cccc" },
        { "nvbandwidth.log", "alpha", "beta" },
        { "nvbandwidth.log", "CUDA Run", "NOTE: You have chosen a buffer size that is smaller\nCUDA Run" },
        { "nvbandwidth.json", "alpha", "beta" },
        { "dcgm.json", "\"nvbandwidth\"", "\"eud\"" },
        { "perftest.log", "Write BW", "Write Bidirectional BW" },
        { "perftest.log", "mlx5_0", "mlx5_1" },
        { "perftest.log", "qps   : 2", "qps   : 8" },
        { "perftest.log", "4096[B]", "1024[B]" },
        { "perftest.log", "LID 0x22", "LID 0x33" },
        { "perftest.log", "                    RDMA", "allocated GPU buffer address at 0x1\n RDMA" },
        { "perftest.json", "\"Mtu\"", "\"cuda_device\": 0,\n\"Mtu\"" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (int differ = 0; differ < 2; differ++) {
            g_autoptr(GPtrArray) runs =
                read_joined(edited(cases[i][0], NULL), edited(cases[i][0], differ ? cases[i] + 1 : NULL));
            const ToolRun *first = run_at(runs, 0), *second = run_at(runs, 1);
            assert_reason(runs, NULL);
            if (differ ==
                (json_equal(first->params, second->params) && json_equal(first->setting, second->setting)))
                g_error("%s with '%s' is pooled wrongly", cases[i][0], cases[i][1 + differ]);
        }
}

static void test_a_run_that_is_cut_off_fails_though_a_whole_one_follows(void)
{
    static const char *const cases[][2] = {
        { "stream.log", "Triad:" },       { "hpl.log", "\nFinished" }, { "gpu-burn.log", "100.0%" },
        { "nvbandwidth.log", "Waived:" }, { "dcgm.log", "| pcie" },    { "perftest.log", " 65536" },
        { "perftest.log", " local add" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char *cut = edited(cases[i][0], NULL);
        *strstr(cut, cases[i][1]) = '\0';
        g_autoptr(GPtrArray) runs = read_joined(cut, edited(cases[i][0], NULL));
        assert_reason(runs, "cut off");
        g_assert_cmpstr(run_at(runs, 1)->attempt->reason, ==, NULL);
    }
}

static void test_a_crash_after_the_results_fails(void)
{
    for (const char *const *file = WORDS("stream.log", "hpl.log", "gpu-burn.log", "nvbandwidth.log",
                                         "dcgm.log", "dcgm.json", "perftest.log");
         *file; file++) {
        g_autoptr(GPtrArray) runs =
            read_joined(edited(*file, NULL), g_strdup("srun: error: a1: task 0: Killed\n"));
        assert_reason(runs, "srun: error");
    }
}

static void test_both_ends_of_perftest_are_one_run(void)
{
    g_autoptr(GPtrArray) runs = read_joined(
        edited("perftest.log", NULL),
        edited("perftest.log", WORDS(" local", " other", " remote", " local", " other", " remote")));
    assert_reason(runs, NULL);
    g_assert_cmpuint(runs->len, ==, 1);
    assert_value(run_at(runs, 0), "bandwidth_64KiB", 390.5);
}

static void test_the_slowest_part_is_named(void)
{
    static const char *const files[] = { "gpu-burn.log", "nvbandwidth.log", "dcgm.json", "dcgm.log" };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text = edited(files[i], NULL);
        g_autoptr(GPtrArray) runs = read_text(text);
        const PartSample *part = &g_array_index(run_at(runs, 0)->attempt->breakdown->parts, PartSample, 1);
        g_assert_cmpstr(part->name, ==, "GPU 1");
        assert_value(run_at(runs, 0), part->metric, part->value);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/node-readers/recordings-give-their-right-readings",
                    test_recordings_give_their_right_readings);
    g_test_add_func("/node-readers/trouble-is-not-passed-over", test_trouble_is_not_passed_over);
    g_test_add_func("/node-readers/other-releases-and-options-are-read",
                    test_other_releases_and_options_are_read);
    g_test_add_func("/node-readers/unlike-runs-are-kept-apart", test_unlike_runs_are_kept_apart);
    g_test_add_func("/node-readers/a-run-that-is-cut-off-fails-though-a-whole-one-follows",
                    test_a_run_that_is_cut_off_fails_though_a_whole_one_follows);
    g_test_add_func("/node-readers/both-ends-of-perftest-are-one-run",
                    test_both_ends_of_perftest_are_one_run);
    g_test_add_func("/node-readers/the-slowest-part-is-named", test_the_slowest_part_is_named);
    g_test_add_func("/node-readers/a-crash-after-the-results-fails", test_a_crash_after_the_results_fails);
    return g_test_run();
}
