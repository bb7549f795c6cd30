/* What the tools' options, releases and mishaps do to their logs, and what the readers make of each. */
#include "base/os/file.h"
#include "base/text.h"
#include "readers/formats.h"

#include <math.h>

/* A fixture, in which each of EDITS is followed by its replacement. */
typedef struct {
    const char *file;
    const char *edits[7];
} Edited;

static char *text_of(const Edited *log)
{
    g_autofree char *path = g_build_filename(SOURCE_DIR, "tests/fixtures/readers", log->file, NULL);
    char *text = file_read(path, MIB, NULL, NULL);
    g_assert_nonnull(text);
    for (const char *const *edit = log->edits; *edit; edit += 2) {
        g_auto(GStrv) parts = g_strsplit(text, edit[0], -1);
        if (!parts[1])
            g_error("%s lacks '%s'", log->file, edit[0]);
        g_free(text);
        text = g_strjoinv(edit[1], parts);
    }
    return text;
}

static GPtrArray *read_text(const char *text, guint expected)
{
    GPtrArray *runs = formats_read(NULL, "log", text, strlen(text), NULL);
    if (!runs || (expected && runs->len != expected))
        g_error("expected %u runs, found %u in\n%s", expected, runs ? runs->len : 0, text);
    return runs;
}

static GPtrArray *read_edited(const Edited *log, guint expected)
{
    g_autofree char *text = text_of(log);
    return read_text(text, expected);
}

static double value_of(const ToolRun *run, const char *name)
{
    const Sample *sample = attempt_sample(run->attempt, name);
    return sample ? sample->value : NAN;
}

static void assert_reason(const ToolRun *run, Outcome outcome, const char *words)
{
    const char *reason = run->attempt->reason;
    if (run->attempt->outcome != outcome || (words && !strstr(reason, words)))
        g_error("%s: expected \"%s\", found \"%s\"", run->format->name, words ?: "no failure",
                reason ?: "no failure");
}

#define DONE "stress-ng: info:  [7] successful"
#define BEFORE_DONE(message) DONE, "stress-ng: info:  [7] " message "\n" DONE
#define HOGS "stress-ng: info:  [7] dispatching"
#define ASKED(time) HOGS, "stress-ng: info:  [7] setting to a " time " run per stressor\n" HOGS
#define OSU_HEADING "# Size      Bandwidth (MB/s)"
#define FIO_END "    }\n  ]"
#define NEXT_JOB(job) FIO_END, "}, {" job "}]"
#define IPERF_SUM "\"sum_sent\":"
#define IPERF_SERVER "\"version\":", "\"accepted_connection\": {\"host\": \"192.0.2.2\"}, \"version\":"

static void test_healthy_logs_pass_with_the_right_figure(void)
{
    static const struct {
        Edited log;
        const char *metric;
        double value; /* NAN if it must be absent */
    } cases[] = {
        { { "nccl-tests.json" }, "busbw_1GiB_in_place", 63 },
        { { "nccl-tests.json" }, "ranks", 4 },
        { { "nccl-tests.json" }, "wrong", 0 },
        { { "rccl-in-place.log" }, "busbw_1GiB_in_place", 60 },
        { { "rccl-in-place.log" }, "busbw_1GiB", NAN },
        { { "rccl-in-place.log" }, "wrong", 0 },
        { { "rccl-in-place.log", { "in-place", "out-of-place" } }, "busbw_1GiB", 60 },
        { { "nccl-tests.log", { "sum      -1", "sum       0", "0  1677.72", "1  1677.72" } },
          "busbw_32MiB_root1",
          30 },
        { { "stress-ng.log",
            { BEFORE_DONE("skipped: 0"), BEFORE_DONE("passed: 2: cpu (1) vm (1)"),
              BEFORE_DONE("metrics untrustworthy: 0") } },
          "cpu_rate",
          200.5 },
        { { "stress-ng.log", { "stress-ng: ", "stress-ng: 12:00:01.25 " } }, "cpu_rate", 200.5 },
        { { "stress-ng.log", { "stress-ng: info:  [7] ", "", "stress-ng: metrc: [7] ", "" } },
          "vm_rate",
          700 },
        { { "stress-ng.log", { ASKED("10 secs") } }, "cpu_rate", 200.5 },
        { { "stress-ng.log",
            { HOGS, "stress-ng: info:  [7] defaulting to a 1 day run per stressor\n" HOGS } },
          "cpu_rate",
          200.5 },
        { { "stress-ng.log",
            { ASKED("10 mins"), "stress-ng: info:  [7] setting",
              "$ stress-ng --cpu 1 --cpu-ops 2005 -t 10m\nstress-ng: info:  [7] setting" } },
          "cpu_ops",
          2005 },
        { { "stress-ng.yaml",
            { "\n...", "      instances:\n          - instance: 0\n            "
                       "bogo-ops-per-second-real-time: 1.0\n..." } },
          "cpu_rate",
          200.5 },
        { { "sysbench.log",
            { "General statistics:", "Throughput:\n    events/s (eps):    500.4000",
              "total time:", "time elapsed:" } },
          "events_per_second",
          500.4 },
        { { "sysbench.log", { "95th", "90th" } }, "latency_p90", 21.5 },
        { { "sysbench-files-1.1.log" }, "write_bandwidth", 12.5 },
        { { "sysbench-files-1.1.log" }, "fsyncs_per_second", 2560 },
        { { "sysbench.log",
            { "SQL statistics:", "[ 1s ] Checkpoint report:\nSQL statistics:\n    transactions:  5  (5.00 "
                                 "per sec.)\n    total time:  1.0000s\n    total number of events:  5\n    "
                                 "execution time (avg/stddev):   1.0/0.00\nSQL statistics:" } },
          "transactions_per_second",
          500.5 },
        { { "osu.log", { "(MB/s)", "(MB/s) P50 Tail BW(MB/s)", "1\n", "1   1.00\n", "5\n", "5   1.00\n" } },
          "bandwidth_4MiB",
          12010.75 },
        { { "osu.log", { "Bandwidth (MB/s)", "Messages/s" } }, "messages_1KiB", 2105.25 },
        { { "osu.log", { OSU_HEADING, "# Uni-directional Bandwidth (MB/sec)\n#           8" } },
          "bandwidth_window8_1KiB",
          2105.25 },
        { { "osu.log", { "2.51", "0.00" } }, "bandwidth_1B", 0 },
        { { "fio.json",
            { NEXT_JOB(
                "\"jobname\": \"Small files\", \"groupid\": 1, \"read\": {\"bw\": 9, \"iops\": 2}") } },
          "small_files_read_bw",
          4000 },
        { { "fio.json",
            { NEXT_JOB(
                "\"jobname\": \"Small files\", \"groupid\": 1, \"read\": {\"bw\": 9, \"iops\": 2}") } },
          "small_files_group1_read_bw",
          9 },
        { { "fio.json", { NEXT_JOB("\"jobname\": \"load\", \"job options\": {\"ioengine\": \"cpuio\"}") } },
          "small_files_read_bw",
          4000 },
        { { "iperf3.json", { IPERF_SERVER, "\"reverse\": 0", "\"reverse\": 1", "9400000000.5", "0" } },
          "received",
          NAN },
        { { "iperf3.json", { IPERF_SERVER, "9410000000.5", "0" } }, "retransmits", NAN },
        { { "iperf3.json",
            { "\t}\n}", "}}\n{\"start\": {}, \"error\": \"interrupt - the server has terminated\"}" } },
          "sent",
          9410000000.5 },
        { { "fio.json", { "\"error\" : 0", "\"error\" : 0, \"eta\": 2147483647" } },
          "small_files_read_bw",
          4000 },
        { { "iperf3.jsonl" }, "received", 9e9 },
        { { "hep-score.json",
            { "{\"benchmarks\"", "{\"suite\": {}, \"profiles\": {\"hepscore\": {\"benchmarks\"",
              "\"success\"}", "\"success\"}}}" } },
          "score",
          2.25 },
        { { "osu.log", { "# OSU", "/etc/bashrc: line 9: module: command not found\n# OSU" } },
          "bandwidth_1B",
          2.51 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) runs = read_edited(&cases[i].log, 1);
        double found = value_of(runs->pdata[0], cases[i].metric);
        assert_reason(runs->pdata[0], OUTCOME_OK, NULL);
        if (isnan(cases[i].value) ? !isnan(found) : found != cases[i].value)
            g_error("case %zu: %s is %g", i, cases[i].metric, found);
    }
}

static void test_trouble_before_in_or_after_the_table_fails(void)
{
    static const struct {
        Edited log;
        const char *reason; /* of the last run */
    } cases[] = {
        { { "nccl-tests.log", { "30.76\n", "30.76\nsrun: error: node2: task 1: Killed\n" } },
          "log:18: the run is cut off: 'srun: error" },
        { { "nccl-tests.log", { "30.76\n", "30.76\nnode2: Test timeout (30s) common.cu:9\n" } },
          "Test timeout" },
        { { "nccl-tests.log", { "1677.72   20.00   30.00", "   0.00    0.00    0.00" } },
          "nothing was moved at 32MiB" },
        { { "nccl-tests.json", { "\"nwrong\": 0.0", "\"nwrong\": 2.0" } }, "4 elements are wrong" },
        { { "nccl-tests.json", { "\"bus_bw\": 63.0", "\"bus_bw\": \"nan\"" } }, "the rest of this row" },
        { { "nccl-tests.json", { "\"unchecked\"", "false" } }, "below NCCL_TESTS_MIN_BW" },
        { { "nccl-tests.json", { "out_of_bounds", "end_time" } }, "the footer" },
        { { "osu.log", { "# OSU", "This test requires exactly two processes\n# OSU" } },
          "log:1: the run is cut off" },
        { { "osu.log", { "12010.75", "0.00" } }, "nothing was moved" },
        { { "osu.log", { "12010.75", "-nan" } }, "a row has no figure" },
        { { "osu.log", { "12010.75\n", "12010.75\n8388608   \n" } }, "a row has no figure" },
        { { "osu.log", { "12010.75\n", "12010.75\njob.sh: line 3: 12 Killed      ./osu_bw\n" } }, "Killed" },
        { { "fio.json", { "1000.5", "null" } }, "no figure for its read" },
        { { "fio.json", { NEXT_JOB("\"jobname\": \"b\", \"read\": {\"bw\": 0, \"iops\": 0}") } },
          "the job 'b' moved nothing" },
        { { "fio.json", { "\"error\" : 0", "\"error\" : 0, \"total_err\": 3, \"first_error\": 5" } },
          "error 5" },
        { { "fio.json", { "\"error\" : 0", "\"error\" : 0, \"eta\": 20" } }, "its final report" },
        { { "fio.json", { "{\n  \"fio", "fio: pid=12, got signal=9\n{\n  \"fio" } }, "got signal=9" },
        { { "fio.json",
            { "randread", "randrw", "\"bw\" : 4000", "\"bw\" : 4000, \"total_ios\": 9000", "\"bw\" : 0",
              "\"bw\" : 0, \"total_ios\": 0" } },
          "only one of them" },
        { { "iperf3.json",
            { IPERF_SUM, "\"sum_sent_bidir_reverse\": {\"bits_per_second\": 5}, "
                         "\"sum_received_bidir_reverse\": {\"bits_per_second\": 0}, " IPERF_SUM } },
          "in the reverse direction" },
        { { "iperf3.json",
            { IPERF_SUM,
              "\"streams\": [{\"sender\": {\"bytes\": 9}, \"receiver\": {\"bytes\": 0}}], " IPERF_SUM } },
          "on stream 1" },
        { { "iperf3.json", { IPERF_SUM, "\"sum\": {\"lost_percent\": 100}, " IPERF_SUM } },
          "nothing was received" },
        { { "iperf3.json", { "7e9", "0" } }, "nothing moved for 1 s" },
        { { "iperf3.json",
            { "\"reverse\"", "\"duration\": 60, \"reverse\"", "\"retransmits\"",
              "\"end\": 5, \"retransmits\"" } },
          "a test of 60 s ended after 5 s" },
        { { "iperf3.json", { "\t}\n}", "}}\niperf3: error - unable to connect to server" } },
          "unable to connect" },
        { { "iperf3.jsonl", { "\"event\":\"end\"", "\"event\":\"other\"" } }, "the event 'end'" },
        { { "iperf3.jsonl",
            { "{\"event\":\"end\"",
              "{\"event\":\"error\",\"data\":\"socket closed\"}\n{\"event\":\"end\"" } },
          "socket closed" },
        { { "stress-ng.log", { ASKED("600 second (10 mins, 0.00 secs)") } },
          "was to run for 600 s, and was ended after 10 s" },
        { { "stress-ng.log", { ASKED("1 min, 40 secs") } }, "was to run for 100 s" },
        { { "stress-ng.log", { BEFORE_DONE("skipped: 2: oom-pipe (2)") } }, "skipped: 2" },
        { { "stress-ng.log", { BEFORE_DONE("metrics untrustworthy: 1: cpu (1)") } }, "untrustworthy: 1" },
        { { "stress-ng.log", { BEFORE_DONE("vm: WARNING: finished prematurely after just 1.00s") } },
          "prematurely" },
        { { "stress-ng.log", { "1 vm", "1 vm, 2 hdd" } }, "'hdd' was dispatched" },
        { { "stress-ng.log", { DONE, "stress-ng: 12:00:01.25 fail:  [8] vm: detected 2 bit errors\n" DONE } },
          "bit errors" },
        { { "sysbench.log", { "SQL", "[ 2s ] thds: 8 tps: 0.00 qps: 0.00 (r/w/o: 0.00/0.00/0.00)\nSQL" } },
          "log:4: it stalled" },
        { { "sysbench.log", { "SQL", "[ 10s ] Checkpoint report:\nSQL" } }, "cut off" },
        { { "sysbench-files-1.1.log", { "IOPS=1200.00", "IOPS=0.00", "IOPS=800.00", "IOPS=0.00" } },
          "neither read nor wrote" },
        { { "tf_cnn_benchmarks.log", { "\t7.850", "  inf" } }, "its loss is not a number" },
        { { "tf_cnn_benchmarks.log", { "TensorFlow:", "TensorFlow:  2.3\nModel:       vgg16\nTensorFlow:" } },
          "one of its workers" },
        { { "openalpr.log", { "[]}\n{", "[]}\nCaught exception in OpenALPR recognize: empty\n{" } },
          "Caught exception" },
        { { "phoronix.xml", { "8000</Value>", "8000</Value><JSON>{\"error\":\"It quit\"}</JSON>" } },
          "failed: It quit" },
        { { "phoronix.xml", { "8000</Value>", "0</Value>" } }, "a result of 0" },
        { { "hep-score.json",
            { "{\"benchmarks\": {", "{\"benchmarks\": {\"c-bmk\": {\"version\": \"v1\"}, " } },
          "'c-bmk' has no scores" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) runs = read_edited(&cases[i].log, 0);
        assert_reason(runs->pdata[runs->len - 1], OUTCOME_FAILED, cases[i].reason);
    }
}

static void test_an_option_that_changes_what_is_measured_is_a_variant(void)
{
    static const struct {
        Edited log;
        const char *key, *value;
    } cases[] = {
        { { "nccl-tests.log", { "# Using", "node1:1:1 [0] NCCL INFO Using network Socket\n# Using" } },
          "network",
          "Socket" },
        { { "nccl-tests.log",
            { "# Using", "node1:1:1 [0] NCCL INFO NCCL_ALGO set by environment to Tree\n# Using" } },
          "nccl_algo",
          "Tree" },
        { { "nccl-tests.log", { "graph: 0", "graph: 5" } }, "graphs", "5" },
        { { "nccl-tests.log", { "agg iters: 1", "agg iters: 8" } }, "aggregated", "8" },
        { { "nccl-tests.log", { "minBytes 512", "minBytes 8" } }, "sizes", "8B to 1GiB" },
        { { "nccl-tests.log", { "0000:0f:00", "0000:bd:00" } }, "devices", "0000:07:00, 0000:bd:00" },
        { { "nccl-tests.log", { "Group  0 Pid    200", "Group  1 Pid    200" } }, "groups", "2" },
        { { "nccl-tests.json", { "\"-J\"", "\"-R\", \"1\", \"-J\"" } }, "register", "1" },
        { { "osu.log",
            { OSU_HEADING, "# Send Buffer on HOST (H) and Receive Buffer on HOST (H)\n" OSU_HEADING } },
          "buffers",
          "HOST (H) and Receive Buffer on HOST (H)" },
        { { "osu.log", { OSU_HEADING, "# [ pairs: 8 ] [ window size: 64 ]\n" OSU_HEADING } }, "pairs", "8" },
        { { "fio.json", { "\"4k\"", "\"4k\", \"filename\": \"/dev/sdb\"" } }, "filename", "/dev/sdb" },
        { { "fio.json",
            { NEXT_JOB("\"jobname\": \"b\", \"job options\": {\"bs\": \"1M\"}, \"read\": {\"bw\": 9, "
                       "\"iops\": 2}") } },
          "b_bs",
          "1M" },
        { { "iperf3.json", { "\"reverse\"", "\"target_bitrate\": 1000000, \"reverse\"" } },
          "bitrate",
          "1000000" },
        { { "stress-ng.log", { "in 10.01s", "in 20.02 secs" } }, "order", "sequential" },
        { { "sysbench.log", { "threads: 8\n", "threads: 8\nTarget transaction rate: 500/sec\n" } },
          "rate",
          "500/sec" },
        { { "sysbench.log",
            { "    transactions:", "        read:   70070\n        write:   0\n    transactions:" } },
          "queries",
          "reads" },
        { { "sysbench-files-1.1.log", { "(none)", "directio" } }, "flags", "directio" },
        { { "tf_cnn_benchmarks.log", { "Step\t", "Data format: NHWC\nStep\t" } }, "format", "NHWC" },
        { { "phoronix.xml", { "</Title>", "</Title><Arguments>-9</Arguments>" } }, "tests" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) plain = read_edited(&(Edited){ cases[i].log.file }, 1);
        g_autoptr(GPtrArray) runs = read_edited(&cases[i].log, 1);
        const char *found = json_text_at(((ToolRun *)runs->pdata[0])->variant, cases[i].key);
        assert_reason(runs->pdata[0], OUTCOME_OK, NULL);
        g_assert_cmpstr(found, !=, json_text_at(((ToolRun *)plain->pdata[0])->variant, cases[i].key));
        if (cases[i].value)
            g_assert_cmpstr(found, ==, cases[i].value);
    }
}

/* The lines of A and of B in turn, each after its prefix. */
static char *mixed(const char *prefix_a, const char *a, const char *prefix_b, const char *b)
{
    g_auto(GStrv) first = g_strsplit(a, "\n", -1);
    g_auto(GStrv) second = g_strsplit(b, "\n", -1);
    GString *log = g_string_new(NULL);
    for (char **x = first, **y = second; x[1] || y[1]; x += !!x[1], y += !!y[1]) {
        if (x[1])
            g_string_append_printf(log, "%s%s\n", prefix_a, *x);
        if (y[1])
            g_string_append_printf(log, "%s%s\n", prefix_b, *y);
    }
    return g_string_free(log, FALSE);
}

static void test_processes_that_ran_alone_are_not_judged(void)
{
    g_autofree char *alone = text_of(
        &(Edited){ "rccl-in-place.log",
                   { "#  Rank  1 Pid 200 on node2 device 0 [0000:07:00] GPU\n", "", "60.00", " 0.00" } });
    g_autofree char *together = mixed("", alone, "", alone),
                    *unlisted = text_replace(alone, "#  Rank.*", "#");
    for (const char *const *text = WORDS(alone, together, unlisted); *text; text++) {
        g_autoptr(GPtrArray) runs = read_text(*text, 0);
        EACH(const ToolRun, run, runs)
            assert_reason(run, OUTCOME_UNSTARTED, "each process ran alone");
    }
}

static void test_fio_s_interim_reports_are_no_runs(void)
{
    static const struct {
        int seconds, runtime,
            bytes; /* of the second report; the first is at 100 s, after 10000 ms and 1000 bytes */
        guint runs;
    } cases[] = { { 110, 20000, 1500, 1 },
                  { 100, 10002, 1000, 1 },
                  { 111, 10000, 1000, 2 },
                  { 100, 10001, 1200, 2 },
                  { 121, 20000, 2000, 2 } };
    const char *report =
        "{\"fio version\": \"3\", \"timestamp\": %d, \"jobs\": [{\"jobname\": \"a\", \"eta\": 0, "
        "\"read\": {\"bw\": %d, \"iops\": 1, \"runtime\": %d, \"io_bytes\": %d}}]}\n";
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) log = g_string_new(NULL);
        g_string_append_printf(log, report, 100, 400, 10000, 1000);
        g_string_append_printf(log, report, cases[i].seconds, 260, cases[i].runtime, cases[i].bytes);
        g_autoptr(GPtrArray) runs = read_text(log->str, cases[i].runs);
        g_assert_cmpfloat(value_of(runs->pdata[runs->len - 1], "a_read_bw"), ==, 260);
    }
}

static void test_a_skip_belongs_to_the_run_that_it_precedes(void)
{
    g_autofree char *text = text_of(&(Edited){ "stress-ng.log" });
    g_autofree char *log =
        g_strconcat(text, "stress-ng: info:  [9] rdrand stressor will be skipped\n", text, NULL);
    g_autoptr(GPtrArray) runs = read_text(log, 2);
    assert_reason(runs->pdata[0], OUTCOME_OK, NULL);
    assert_reason(runs->pdata[1], OUTCOME_FAILED, "will be skipped");
}

static void test_a_command_s_limit_on_operations_explains_an_early_end(void)
{
    g_autofree char *text = text_of(&(Edited){ "stress-ng.log", { ASKED("10 mins") } });
    g_autoptr(GPtrArray) runs =
        formats_read_output(&format_stress_ng, "log", text, strlen(text), "stress-ng --cpu-ops=2005", NULL);
    assert_reason(runs->pdata[0], OUTCOME_OK, NULL);
}

static void test_mixed_lines_of_several_sources_are_read_apart(void)
{
    static const char *const prefixes[][3] = {
        { "node1: ", "node2: ", "node2" },
        { "alpha: ", "beta: ", "beta" },
        { " 9: ", "10: ", "10" },
        { "[1,0]<stdout>:", "[1,1]<stdout>:", "1" },
        { "[pod/a/main] ", "[pod/b/main] ", "pod/b/main" },
        { "2026-01-31T12:00:00Z a-1  | ", "2026-01-31T12:00:00Z a-2  | ", "a-2" },
        { "Jan  3 12:00:01 alpha job[1]: ", "Jan  3 12:00:01 beta job[1]: ", "beta" }
    };
    static const char *const logs[][4] = { { "nccl-tests.log", "60.00", "50.00", "busbw_1GiB" },
                                           { "osu.log", "12010.75", "50.00", "bandwidth_4MiB" },
                                           { "fio.json", "4000,", "50,", "small_files_read_bw" },
                                           { "iperf3.json", "9400000000.5", "50", "received" },
                                           { "stress-ng.log", "700.00", "50.00", "vm_rate" },
                                           { "sysbench.log", "15.98", "50.00", "latency_mean" } };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        for (size_t p = 0; p < G_N_ELEMENTS(prefixes); p++) {
            g_autofree char *a = text_of(&(Edited){ logs[i][0] }),
                            *b = text_of(&(Edited){ logs[i][0], { logs[i][1], logs[i][2] } });
            g_autofree char *log = mixed(prefixes[p][0], a, prefixes[p][1], b);
            g_autoptr(GPtrArray) runs = read_text(log, 2);
            EACH(const ToolRun, run, runs)
                assert_reason(run, OUTCOME_OK, NULL);
            g_assert_cmpfloat(value_of(runs->pdata[0], logs[i][3]), ==, g_ascii_strtod(logs[i][1], NULL));
            g_assert_cmpfloat(value_of(runs->pdata[1], logs[i][3]), ==, 50);
            g_assert_cmpstr(json_text_at(((ToolRun *)runs->pdata[1])->variant, "source"), ==, prefixes[p][2]);
        }
}

static void test_a_host_s_failure_is_its_own(void)
{
    g_autofree char *good = text_of(&(Edited){ "osu.log" }),
                    *bad = text_of(&(Edited){ "osu.log", { "12010.75", "0.00" } });
    g_autofree char *log = mixed("node1: ", good, "node2: ", bad);
    g_autoptr(GPtrArray) runs = read_text(log, 2);
    assert_reason(runs->pdata[0], OUTCOME_OK, NULL);
    assert_reason(runs->pdata[1], OUTCOME_FAILED, "log:12: a row has a figure of 0");

    g_autofree char *stress = text_of(&(Edited){ "stress-ng.log" }),
                    *silent = mixed("node1: ", stress, "node2: ", "No space left\n");
    g_autoptr(GPtrArray) hosts = read_text(silent, 2);
    assert_reason(hosts->pdata[0], OUTCOME_OK, NULL);
    assert_reason(hosts->pdata[1], OUTCOME_FAILED, "log:2: node2 gave no results, and said 'No space left'");

    g_autofree char *one = mixed("node1: ", stress, "", "\n"), *cut = g_strconcat(one, "node2: ", NULL);
    g_ptr_array_unref(read_text(cut, 1));

    g_autofree char *both = mixed("node1: ", stress, "node2: ", stress),
                    *lost = g_strconcat(both, "pdsh@login: node3: ssh exited with exit code 255\n", NULL);
    g_autoptr(GPtrArray) reached = read_text(lost, 3);
    assert_reason(reached->pdata[1], OUTCOME_OK, NULL);
    assert_reason(reached->pdata[2], OUTCOME_FAILED, "node3: ssh exited");
}

static void test_dshbak_s_headings_name_the_hosts(void)
{
    g_autofree char *text = text_of(&(Edited){ "sysbench.log" });
    g_autofree char *log = g_strconcat("----------------\nnode1\n----------------\n", text,
                                       "---------------\nnode[2-3] (2)\n---------------\n", text, NULL);
    g_autoptr(GPtrArray) runs = read_text(log, 2);
    g_assert_cmpstr(json_text_at(((ToolRun *)runs->pdata[1])->variant, "source"), ==, "node[2-3]");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tool-logs/healthy-logs-pass-with-the-right-figure",
                    test_healthy_logs_pass_with_the_right_figure);
    g_test_add_func("/tool-logs/trouble-before-in-or-after-the-table-fails",
                    test_trouble_before_in_or_after_the_table_fails);
    g_test_add_func("/tool-logs/an-option-that-changes-what-is-measured-is-a-variant",
                    test_an_option_that_changes_what_is_measured_is_a_variant);
    g_test_add_func("/tool-logs/processes-that-ran-alone-are-not-judged",
                    test_processes_that_ran_alone_are_not_judged);
    g_test_add_func("/tool-logs/fio-s-interim-reports-are-no-runs", test_fio_s_interim_reports_are_no_runs);
    g_test_add_func("/tool-logs/a-skip-belongs-to-the-run-that-it-precedes",
                    test_a_skip_belongs_to_the_run_that_it_precedes);
    g_test_add_func("/tool-logs/a-command-s-limit-on-operations-explains-an-early-end",
                    test_a_command_s_limit_on_operations_explains_an_early_end);
    g_test_add_func("/tool-logs/mixed-lines-of-several-sources-are-read-apart",
                    test_mixed_lines_of_several_sources_are_read_apart);
    g_test_add_func("/tool-logs/a-host-s-failure-is-its-own", test_a_host_s_failure_is_its_own);
    g_test_add_func("/tool-logs/dshbak-s-headings-name-the-hosts", test_dshbak_s_headings_name_the_hosts);
    return g_test_run();
}
