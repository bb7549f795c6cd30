/* Other tools' formats: what each gives, and that no damage to a log gives a wrong number. */
#include "base/os/file.h"
#include "base/text.h"
#include "readers/formats.h"

#include <math.h>

static const struct {
    const char *file, *metric;
    double value;
    const char *last; /* a log that is cut before the end of this must fail; NULL if nothing marks its end */
} fixtures[] = {
    { "nccl-tests.log", "busbw_32MiB", 30, "bandwidth    : 3" },
    { "phoronix.xml", "sign_rsa_4096_sign_s", 120.5, "</PhoronixTestSuite>" },
    { "tf_cnn_benchmarks.log", "images_per_second", 212.25, "212.25" },
    { "openalpr.log", "latency_p50", 40.5, NULL },
    { "fio.json", "small_files_read_latency_p99", 900, "]\n}" },
    { "iperf3.json", "received", 9400000000.5, "\t}\n}" },
    { "stress-ng.log", "vm_rate", 700, "run completed" },
    { "stress-ng.yaml", "cpu_rate", 200.5, "..." },
    { "sysbench.log", "transactions_per_second", 500.5, "time (avg/stddev)" },
    { "osu.log", "bandwidth_4MiB", 12010.75, NULL },
    { "hep-score.json", "a-bmk_gen", 4.5, "\"success\"}" },
    { "dcgm.json", "to_device", 52.5, "}\n}" },
    { "dcgm.log", "to_device", 52.5, "-+" },
    { "perftest.log", "bandwidth_64KiB", 390.5, "820\n--------------------" },
    { "perftest.json", "bandwidth_64KiB", 390.5, "}\n}" },
    { "nvbandwidth.log", "host_to_device_memcpy_ce", 52.5, "The reported results" },
    { "nvbandwidth.json", "device_to_device_bidirectional_memcpy_read_ce_total", 778.5, "}\n}" },
    { "gpu-burn.log", "gflops", 48500, "GPU 1: OK" },
    { "hpl.log", "gflops", 500.25, "End of Tests." },
    { "stream.log", "triad", 160000.5, "Solution Validates" },
    { "hyperfine.json", "seconds", 0.25, "]\n}" },
};

static char *fixture(const char *name)
{
    g_autofree char *path = g_build_filename(SOURCE_DIR, "tests/fixtures/readers", name, NULL);
    return file_read(path, MIB, NULL, NULL);
}

static char *replaced(const char *text, const char *old, const char *new)
{
    g_auto(GStrv) parts = g_strsplit(text, old, -1);
    g_assert_nonnull(parts[1]);
    return g_strjoinv(new, parts);
}

static ToolRun *read_one(const ToolFormat *format, const char *bytes, size_t size)
{
    g_autoptr(GPtrArray) runs = formats_read(format, "log", bytes, size, NULL);
    g_assert_nonnull(runs);
    g_assert_cmpuint(runs->len, ==, 1);
    g_ptr_array_set_free_func(runs, NULL);
    return runs->pdata[0];
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToolRun, tool_run_free)

static ToolRun *read_text(const char *text)
{
    return read_one(NULL, text, strlen(text));
}

static ToolRun *read_edited(const char *name, const char *old, const char *new)
{
    g_autofree char *text = fixture(name), *edited = replaced(text, old, new);
    return read_text(edited);
}

static double value_of(const ToolRun *run, const char *name)
{
    const Sample *sample = attempt_sample(run->attempt, name);
    return sample ? sample->value : NAN;
}

static void assert_same(const ToolRun *expected, const char *bytes, size_t size)
{
    g_autoptr(ToolRun) found = read_one(NULL, bytes, size);
    json_auto_t *a =
        json_pack("[oOO]", attempt_to_json(expected->attempt), expected->params, expected->setting);
    json_auto_t *b = json_pack("[oOO]", attempt_to_json(found->attempt), found->params, found->setting);
    if (!json_equal(a, b))
        g_error("%s\ngave %s", bytes, json_format(b, STYLE_COMPACT));
}

static void test_each_format_is_detected_and_read(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fixtures); i++) {
        g_autofree char *text = fixture(fixtures[i].file);
        g_autoptr(ToolRun) run = read_text(text);
        g_assert_true(g_str_has_prefix(fixtures[i].file, run->format->name));
        g_assert_cmpstr(run->attempt->reason, ==, NULL);
        g_assert_cmpfloat(value_of(run, fixtures[i].metric), ==, fixtures[i].value);
    }
}

static void test_a_log_cut_at_any_byte_fails_and_has_only_true_numbers(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fixtures); i++) {
        g_autofree char *text = fixture(fixtures[i].file);
        g_autoptr(ToolRun) whole = read_text(text);
        const char *last = fixtures[i].last;
        for (size_t size = 1; size < strlen(text); size++) {
            g_autoptr(ToolRun) cut = read_one(whole->format, text, size);
            bool early = last ? text + size < g_strrstr(text, last) + strlen(last)
                              : text[size] != '\n' && text[size - 1] != '\n';
            if (early && cut->attempt->outcome == OUTCOME_OK)
                g_error("%s passes when cut to %zu bytes", fixtures[i].file, size);
            for (guint s = 0; whole->format != &format_openalpr && s < cut->attempt->samples->len; s++) {
                const Sample *sample = &g_array_index(cut->attempt->samples, Sample, s);
                /* These sum up what there is, or have no twin yet to be told apart from. */
                if (!g_strv_contains(
                        WORDS("ranks", "hosts", "peak_busbw", "sign_rsa_4096", "last_step_images_per_second"),
                        sample->name) &&
                    sample->value != value_of(whole, sample->name))
                    g_error("%s cut to %zu bytes has %s %g", fixtures[i].file, size, sample->name,
                            sample->value);
            }
        }
    }
}

static void test_line_prefixes_change_nothing(void)
{
    /* Each is given the line's number. */
    static const char *const prefixes[] = { "[1,%d]<stdout>:",
                                            "%3d: ",
                                            "[%d] ",
                                            "[rank%d]:",
                                            "node%d: ",
                                            "bench-%d  | ",
                                            "[pod/bench-%d/main] ",
                                            "2026-01-31T12:00:00.%09dZ ",
                                            "2026-01-31 12:00:00,%03d ",
                                            "[2026-01-31 12:00:%02d] ",
                                            "2026-01-31T12:00:00.%09d+01:00 stdout F ",
                                            "Jan  3 12:00:%02d node1 bench[12]: ",
                                            "12:00:%02d  ",
                                            "[pod/a/b] 2026-01-31T12:00:00.%09dZ [1,0]<stdout>:",
                                            "\033[36mbench-%d  |\033[0m ",
                                            "login: ",
                                            "(worker pid=7) " };
    for (size_t i = 0; i < G_N_ELEMENTS(fixtures); i++)
        for (size_t p = 0; p < G_N_ELEMENTS(prefixes); p++) {
            g_autofree char *text = fixture(fixtures[i].file);
            g_autoptr(ToolRun) plain = read_text(text);
            g_autoptr(GString) log = g_string_new(NULL);
            for (Lines lines = { text }; lines_next(&lines);) {
                g_string_append_printf(log, prefixes[p], (int)lines.number);
                g_string_append_printf(log, "%s\n", lines.text);
            }
            assert_same(plain, log->str, log->len);
        }
}

static void test_a_container_runtime_s_own_files_change_nothing(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fixtures); i++) {
        g_autofree char *text = fixture(fixtures[i].file);
        g_autoptr(ToolRun) plain = read_text(text);
        g_autoptr(GString) docker = g_string_new(NULL);
        g_autoptr(GString) runtime = g_string_new(NULL);
        for (Lines lines = { text }; lines_next(&lines);) {
            json_auto_t *entry = json_pack("{ss+ ss}", "log", lines.text, "\n", "stream", "stdout");
            g_autofree char *wrapped = json_format(entry, STYLE_COMPACT);
            int half = (int)strlen(lines.text) / 2;
            g_string_append_printf(docker, "%s\n", wrapped);
            g_string_append_printf(runtime,
                                   "2026-01-31T12:00:00Z stdout P %.*s\n2026-01-31T12:00:00Z stdout F %s\n",
                                   half, lines.text, lines.text + half);
        }
        assert_same(plain, docker->str, docker->len);
        assert_same(plain, runtime->str, runtime->len);
    }
}

static void test_encodings_change_nothing(void)
{
    static const char *const encodings[] = { "UTF-8",    "UTF-16LE", "UTF-16BE",
                                             "UTF-32LE", "UTF-32BE", "ISO-8859-1" };
    for (size_t i = 0; i < G_N_ELEMENTS(fixtures); i++)
        for (size_t e = 0; e < G_N_ELEMENTS(encodings); e++) {
            g_autofree char *text = fixture(fixtures[i].file),
                            *dos = replaced(text, "\n", e % 3 ? "\r\n" : "\r");
            g_autofree char *marked = g_strconcat(g_str_has_prefix(encodings[e], "UTF") ? "\xef\xbb\xbf" : "",
                                                  "Gr\xc3\xbc\xc3\x9f Gott\n", dos, NULL);
            gsize size;
            g_autofree char *bytes = g_convert(marked, -1, encodings[e], "UTF-8", NULL, &size, NULL);
            g_autoptr(ToolRun) plain = read_text(text);
            assert_same(plain, bytes, size);
        }
}

static void test_noise_between_lines_changes_nothing(void)
{
    static const char *const noise[] = { "node1:25:86 [0] NCCL INFO Channel 00 : 0 1 2 3",
                                         "WARNING: 12 34.5 6.78 9.01 0 left",
                                         "",
                                         "3 more processes have sent a help message",
                                         "WARN ring {0, 1} is slow",
                                         "[1700000000.5] [node1:12:0] UCX WARN 1 2" };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (size_t round = 0; round < 20 * G_N_ELEMENTS(fixtures); round++) {
        g_autofree char *text = fixture(fixtures[round % G_N_ELEMENTS(fixtures)].file);
        g_autoptr(ToolRun) plain = read_text(text);
        g_autoptr(GString) log = g_string_new(NULL);
        for (Lines lines = { text }; lines_next(&lines);)
            g_string_append_printf(log, "%s\n%s\n", noise[g_rand_int_range(random, 0, G_N_ELEMENTS(noise))],
                                   lines.text);
        assert_same(plain, log->str, log->len);
    }
}

static void test_noise_within_a_row_is_passed_over_or_fails(void)
{
    static const char *const noise[] = { "node1:25:86 [0] NCCL INFO 1 2.00 3.00 4 5\n",
                                         "7f3a:25:86 [0] NCCL INFO ok\n",
                                         " 12 ",
                                         "\n",
                                         "5\n",
                                         "[1,0]<stdout>:" };
    g_autofree char *text = fixture("nccl-tests.log");
    g_autoptr(ToolRun) plain = read_text(text);
    const char *row = strstr(text, "    33554432");
    for (size_t n = 0; n < G_N_ELEMENTS(noise); n++)
        for (const char *at = row; at[-1] != '\n' || at == row; at++) {
            g_autofree char *log = g_strdup_printf("%.*s%s%s", (int)(at - text), text, noise[n], at);
            g_autoptr(ToolRun) run = read_text(log);
            bool between_pieces = at == row || g_str_has_prefix(at, "  1677.72") ||
                                  g_str_has_prefix(at, "  1597.83") || *at == '\n';
            if (between_pieces && n < 2)
                assert_same(plain, log, strlen(log));
            for (guint s = 0; s < run->attempt->samples->len; s++) {
                const Sample *sample = &g_array_index(run->attempt->samples, Sample, s);
                if (g_str_has_prefix(sample->name, "busbw") && sample->value != value_of(plain, sample->name))
                    g_error("%s\nhas %s %g", log, sample->name, sample->value);
            }
        }
}

static void test_what_a_tool_reports_as_wrong_fails_and_keeps_its_rows(void)
{
    static const char *const cases[][5] = {
        { "nccl-tests.log", "31.50       0", "31.50 1.04858e+06",
          "log:14: 1048580 elements are wrong at 32MiB", "busbw_1GiB" },
        { "nccl-tests.log", "0 OK", "2 FAILED", "Out of bounds values : 2 FAILED", "busbw_1GiB" },
        { "nccl-tests.log", "# Out", "node2: Test CUDA failure common.cu:9 'out of memory'\n#",
          "'out of memory'", "busbw_1GiB" },
        { "phoronix.xml", "8000</Value>", "</Value><JSON>{\"error\":\"It quit\"}</JSON>",
          "sign_rsa_4096_verify_s has no result: It quit", "pack" },
        { "phoronix.xml", "8000", "80,5", "expected a number, found '80,5'", "pack" },
        { "tf_cnn_benchmarks.log", "7.850", "nan", "its loss is not a number", "images_per_second" },
        { "openalpr.log", "139.5", "139,5", "log:2: its JSON is not valid: a number has a decimal comma",
          "latency_p99" },
        { "openalpr.log", "[]}\n{", "[]}\nImage file not found: b.jpg\n{", "Image file not found: b.jpg",
          "images" },
        { "fio.json", "\"error\" : 0", "\"error\" : 5", "the job 'Small files' ended with error 5",
          "small_files_read_bw" },
        { "iperf3.json", "\t}\n}", "}, \"error\": \"interrupt - the client has terminated\"}",
          "the client has terminated", "sent" },
        { "stress-ng.log", "] successful", "] unsuccessful", "unsuccessful run", "cpu_rate" },
        { "stress-ng.log", "  7000", "     0", "the stressor 'vm' did no work", "cpu_rate" },
        { "sysbench.log", "General", "FATAL: lost the connection\nGeneral", "lost the connection",
          "queries_per_second" },
        { "osu.log", "2105.25", "2105.25WARN", "log:5: a row is cut off, or mixed", "bandwidth_4MiB" },
        { "osu.log", "4194304", "mpirun noticed that rank 1 exited on signal 9\n#", "exited on signal 9",
          "bandwidth_1KiB" },
        { "hep-score.json", "\"success\"", "\"failed\", \"error\": \"b-bmk\"", "'failed', because of b-bmk",
          "a-bmk_gen" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(ToolRun) run = read_edited(cases[i][0], cases[i][1], cases[i][2]);
        if (!run->attempt->reason || !strstr(run->attempt->reason, cases[i][3]))
            g_error("expected \"%s\", found \"%s\"", cases[i][3], run->attempt->reason);
        g_assert_true(value_of(run, cases[i][4]) > 0);
    }
}

static void test_nccl_tests_names_sizes_types_and_collectives(void)
{
    g_autoptr(ToolRun) rounded =
        read_edited("nccl-tests.log", "1073741824     268435456", "1073741808      67108863");
    g_assert_cmpfloat(value_of(rounded, "busbw_1GiB"), ==, 60);
    g_autoptr(ToolRun) mixed =
        read_edited("nccl-tests.log", "268435456     float     sum", "536870912      half     max");
    g_assert_cmpfloat(value_of(mixed, "busbw_1GiB_half_max_in_place"), ==, 63);
    g_assert_true(isnan(value_of(mixed, "busbw_1GiB")));
    g_autoptr(ToolRun) unnamed = read_edited("nccl-tests.log", "Collective test starting", "");
    g_assert_cmpstr(json_text_at(unnamed->params, "collective"), ==, "all_reduce");
    g_autoptr(ToolRun) unchecked = read_edited("nccl-tests.log", "       0", "     N/A");
    g_assert_true(unchecked->attempt->outcome == OUTCOME_OK && isnan(value_of(unchecked, "wrong")));
}

static void test_nccl_tests_further_columns_are_not_taken_for_bandwidth(void)
{
    g_autofree char *text = fixture("nccl-tests.log"),
                    *headed = replaced(text, "#wrong", "#wrong  i_min  i_max  i_p99  i_cv%");
    g_autofree char *wide = replaced(headed, "       0", "       0  11.00  12.00  13.00  1.50");
    g_autofree char *stamped = replaced(wide, "1.50\n", "1.50  2026-01-31 12:00:00\n");
    g_autoptr(ToolRun) plain = read_text(text);
    assert_same(plain, wide, strlen(wide));
    assert_same(plain, stamped, strlen(stamped));
}

static void test_fio_adds_up_jobs_of_one_name(void)
{
    g_autoptr(ToolRun) run = read_edited("fio.json", "    }\n  ]",
                                         "}, {\"jobname\": \"Small files\", \"read\": {\"bw\": 8000, "
                                         "\"iops\": 2001, \"clat_ns\": {\"mean\": 100000}}}]");
    g_assert_cmpfloat(value_of(run, "small_files_read_bw"), ==, 12000);
    g_assert_cmpfloat(value_of(run, "small_files_read_latency"), ==, 150);
    g_assert_true(isnan(value_of(run, "small_files_write_bw")));
}

static void test_deep_nesting_is_refused(void)
{
    g_autofree char *brackets = g_strnfill(1000000, '['),
                    *text = g_strconcat("{\"fio version\": \"3\", \"jobs\": ", brackets, NULL);
    g_autoptr(ToolRun) run = read_text(text);
    g_assert_cmpstr(run->attempt->reason, ==, "log:1: its JSON is not valid");
}

static void test_numbers_that_json_lacks_change_nothing(void)
{
    g_autofree char *text = fixture("fio.json"),
                    *odd = replaced(
                        text, "\"error\"",
                        "\"a\": -nan, \"b\": [\ninf,\nNaN\n], \"c\": 18446744073709551615, \"error\"");
    g_autoptr(ToolRun) plain = read_text(text);
    assert_same(plain, odd, strlen(odd));
    g_autofree char *named = replaced(odd, "Small files", "a nan b");
    g_autoptr(ToolRun) run = read_text(named);
    g_assert_cmpfloat(value_of(run, "a_nan_b_read_bw"), ==, 4000);
}

/* A reader that went back for each of these would not end within the test's time limit. */
static void test_what_starts_no_object_is_passed_over(void)
{
    static const char *const junk[] = { "{", "{\n", "{\"a\":", "{\"\\\"", "{} ", "\033]", "\033[1" };
    for (size_t i = 0; i < G_N_ELEMENTS(junk); i++) {
        g_autofree char *text = fixture("openalpr.log");
        g_autoptr(GString) log = g_string_new("log\n");
        while (log->len < MIB)
            g_string_append(log, junk[i]);
        g_string_append_printf(log, "!\n%s", text);
        g_autoptr(ToolRun) plain = read_text(text);
        assert_same(plain, log->str, log->len);
    }
}

static void test_an_object_is_found_after_a_word_or_a_brace(void)
{
    g_autofree char *text = fixture("openalpr.log"), *log = replaced(text, "{\"version", "got { {\"version");
    g_autoptr(ToolRun) plain = read_text(text);
    assert_same(plain, log, strlen(log));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/readers/each-format-is-detected-and-read", test_each_format_is_detected_and_read);
    g_test_add_func("/readers/a-log-cut-at-any-byte-fails-and-has-only-true-numbers",
                    test_a_log_cut_at_any_byte_fails_and_has_only_true_numbers);
    g_test_add_func("/readers/line-prefixes-change-nothing", test_line_prefixes_change_nothing);
    g_test_add_func("/readers/a-container-runtime-s-own-files-change-nothing",
                    test_a_container_runtime_s_own_files_change_nothing);
    g_test_add_func("/readers/encodings-change-nothing", test_encodings_change_nothing);
    g_test_add_func("/readers/noise-between-lines-changes-nothing", test_noise_between_lines_changes_nothing);
    g_test_add_func("/readers/noise-within-a-row-is-passed-over-or-fails",
                    test_noise_within_a_row_is_passed_over_or_fails);
    g_test_add_func("/readers/what-a-tool-reports-as-wrong-fails-and-keeps-its-rows",
                    test_what_a_tool_reports_as_wrong_fails_and_keeps_its_rows);
    g_test_add_func("/readers/nccl-tests-names-sizes-types-and-collectives",
                    test_nccl_tests_names_sizes_types_and_collectives);
    g_test_add_func("/readers/nccl-tests-further-columns-are-not-taken-for-bandwidth",
                    test_nccl_tests_further_columns_are_not_taken_for_bandwidth);
    g_test_add_func("/readers/fio-adds-up-jobs-of-one-name", test_fio_adds_up_jobs_of_one_name);
    g_test_add_func("/readers/deep-nesting-is-refused", test_deep_nesting_is_refused);
    g_test_add_func("/readers/numbers-that-json-lacks-change-nothing",
                    test_numbers_that_json_lacks_change_nothing);
    g_test_add_func("/readers/what-starts-no-object-is-passed-over",
                    test_what_starts_no_object_is_passed_over);
    g_test_add_func("/readers/an-object-is-found-after-a-word-or-a-brace",
                    test_an_object_is_found_after_a_word_or_a_brace);
    return g_test_run();
}
