/* Searching a log from its end, across the edges of blocks. */
#include "readers/match.h"
#include "base/os/file.h"

enum { BLOCK = 1 << 20 };

static bool search_for(const char *pattern, const GString *log, Match *match, Error **err)
{
    g_autofree char *path = NULL;
    auto_fd int fd = g_file_open_tmp(NULL, &path, NULL);
    g_autoptr(GRegex) regex = match_compile(pattern, NULL);
    g_assert_true(file_write_all(fd, log->str, log->len));
    bool searched = match_last(path, regex, match, err);
    unlink(path);
    return searched;
}

static char *find(const char *pattern, const GString *log)
{
    g_auto(Match) match = { 0 };
    g_assert_true(search_for(pattern, log, &match, NULL));
    return g_strdup(match.text);
}

static char *search(const GString *log)
{
    return find("^rate ([0-9]+)", log);
}

static void fill(GString *log, char c, size_t count)
{
    size_t start = log->len;
    memset(g_string_set_size(log, start + count)->str + start, c, count);
}

static void test_the_last_line_counts_whatever_ends_or_colours_it(void)
{
    static const char bytes[] = "rate 1\n\xff\0\nrate 2\r\033[1mrate \033[32m3\033[0m\r\ndone";
    g_autoptr(GString) log = g_string_new_len(bytes, sizeof bytes - 1);
    g_autofree char *found = search(log);
    g_assert_cmpstr(found, ==, "3");
}

static void test_a_move_of_the_cursor_joins_no_numbers(void)
{
    g_autoptr(GString) log = g_string_new("\033]0;title\007\033[2K\033(Brate 12\033[2D34\n");
    g_autofree char *found = search(log);
    g_assert_cmpstr(found, ==, "12");
}

static void test_a_line_is_found_whole_wherever_a_block_starts(void)
{
    for (size_t after = BLOCK - 14; after <= BLOCK + 2; after++) {
        g_autoptr(GString) log = g_string_new("rate 1\nrate 123456\n");
        fill(log, '\n', after);
        g_autofree char *found = search(log);
        g_assert_cmpstr(found, ==, "123456");
    }
}

static void test_no_part_of_an_overlong_line_is_taken_for_a_line(void)
{
    g_autoptr(GString) log = g_string_new("rate 7\nrate 8");
    fill(log, 'x', BLOCK + 100);
    g_string_append(log, "rate 9");
    fill(log, 'x', BLOCK - 6);
    g_autofree char *found = search(log);
    g_assert_cmpstr(found, ==, "8");
}

static void test_a_figure_on_a_long_line_counts_wherever_it_is(void)
{
    static const struct {
        const char *pattern, *before, *after, *found;
        char filler;
    } cases[] = {
        { "rate ([0-9]+)", "", " rate 25\n", "25", 'x' },
        { "rate ([0-9]+)", "rate 25 ", "", "25", '\0' },
        { "([0-9.]+) fps", "", " 25 fps\n", "25", '.' },
        { "^rate.* ([0-9]+) fps$", "rate ", " 25 fps\nend\n", "25", 'x' },
        { "rate ([0-9]+)", "", "\n", "100", 'x' },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) log = g_string_append(g_string_new("rate 100 fps\n"), cases[i].before);
        fill(log, cases[i].filler, 2 * BLOCK + 5);
        g_autofree char *found = find(cases[i].pattern, g_string_append(log, cases[i].after));
        g_assert_cmpstr(found, ==, cases[i].found);
    }
}

static void test_a_line_too_long_to_search_lets_no_earlier_one_answer(void)
{
    g_autoptr(GString) log = g_string_new("rate 100\nrate 25 ");
    g_autoptr(Error) err = NULL;
    g_auto(Match) match = { 0 };
    fill(log, 'x', 65 * (size_t)BLOCK);
    g_assert_false(search_for("rate ([0-9]+)", log, &match, &err));
    g_assert_cmpstr(err->message, ==,
                    "the output has a line of more than 64 MiB, which is too long to search");
}

static void test_a_number_that_is_cut_is_noticed(void)
{
    static const struct {
        const char *pattern, *line, *whole;
    } cases[] = {
        { "([0-9.]+) fps", "1,234 fps", "1,234" },
        { "done, rate ([0-9.]+)", "done, rate 12,34,567.5", "12,34,567.5" },
        { "rate ([0-9.]+)", "rate 12,5", "12,5" },
        { "rate ([0-9.]+)", "rate 1.234,5", "1.234,5" },
        { "rate ([0-9.]+)", "rate 1'234", "1'234" },
        { "([0-9]+) fps", "1\u202f234 fps", "1\u202f234" },
        { "rate ([0-9.]+)", "rate 1.2e-03", "1.2e-03" },
        { "([0-9.]+) s", "1.2E+03 s", "1.2E+03" },
        { "rate (\\d+).*", "rate 12.5 fps", "12.5" },
        { "(\\d+) s", "took .5 s", ".5" },
        { ".*(\\d+) fps", "1234 fps", "1234" },
        { "([0-9.]+) dB", "gain -3.5 dB", "-3.5" },
        { "([0-9.]+)elapsed", "1:23.45elapsed", "1:23.45" },
        { "rate ([0-9.]+)", "rate 1.2D+03", "1.2D+03" },
        { "rate (\\d+)", "rate 1_234_567", "1_234_567" },
        { "rate ([0-9]+\\.?[0-9]*)", "rate 1.234.567", "1.234.567" },
        { "rate (\\d+)", "rate 1\u2019234", "1\u2019234" },
        { "errors (\\d+)", "errors 0x1F", "0x1F" },
        { "([0-9.]+) dB", "gain \u22123.5 dB", "\u22123.5" },
        { "IOPS=([0-9.]+)", "IOPS=12.3k, BW=48MiB/s", "12.3k" },
        { "IOPS=([0-9.]+)k", "IOPS=12.3k, BW=48MiB/s" },
        { "size (\\d+)", "size 12kB" },
        { "run_1_(\\d+)", "run_1_234" },
        { "rate ([0-9.]+)", "rate 12, 13" },
        { "rate (\\d+)", "rate 12." },
        { "rate (\\d+)", "rate 12events" },
        { "(\\d+) fps", "wait...12 fps" },
        { "(\\d+) fps", "run-12 fps" },
        { "([0-9.]+)$", "1.5,2.5" },
        { "^rate,(\\d+)", "rate,12,345" },
        { "^\\d+,(\\d+)", "12,345" },
        { "rate (\\d+)\\.\\d+", "rate 12.5" },
        { "gpu0:(\\d+)", "gpu0:55" },
        { "rate (\\S+)", "rate -1.2e-03" },
        { "rate( *\\d+ *)", "7 rate 12 5" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) log = g_string_new(cases[i].line);
        g_auto(Match) match = { 0 };
        g_assert_true(search_for(cases[i].pattern, log, &match, NULL));
        g_assert_nonnull(match.text);
        g_assert_cmpstr(match.cut_from, ==, cases[i].whole);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/match/the-last-line-counts-whatever-ends-or-colours-it",
                    test_the_last_line_counts_whatever_ends_or_colours_it);
    g_test_add_func("/match/a-line-is-found-whole-wherever-a-block-starts",
                    test_a_line_is_found_whole_wherever_a_block_starts);
    g_test_add_func("/match/no-part-of-an-overlong-line-is-taken-for-a-line",
                    test_no_part_of_an_overlong_line_is_taken_for_a_line);
    g_test_add_func("/match/a-move-of-the-cursor-joins-no-numbers",
                    test_a_move_of_the_cursor_joins_no_numbers);
    g_test_add_func("/match/a-figure-on-a-long-line-counts-wherever-it-is",
                    test_a_figure_on_a_long_line_counts_wherever_it_is);
    g_test_add_func("/match/a-line-too-long-to-search-lets-no-earlier-one-answer",
                    test_a_line_too_long_to_search_lets_no_earlier_one_answer);
    g_test_add_func("/match/a-number-that-is-cut-is-noticed", test_a_number_that_is_cut_is_noticed);
    return g_test_run();
}
