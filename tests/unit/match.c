/* Searching a log from its end, across the edges of blocks. */
#include "readers/match.h"
#include "base/os/file.h"

enum { BLOCK = 1 << 20 };

static char *search(const GString *log)
{
    g_autofree char *path = NULL;
    auto_fd int fd = g_file_open_tmp(NULL, &path, NULL);
    g_autoptr(GRegex) regex = match_compile("^rate ([0-9]+)", NULL);
    char *found;
    g_assert_true(file_write_all(fd, log->str, log->len));
    g_assert_true(match_last(path, regex, &found, NULL));
    unlink(path);
    return found;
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
    g_assert_cmpstr(found, ==, "7");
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
    return g_test_run();
}
