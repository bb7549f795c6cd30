#include "base/os/file.h"
#include "engine/ssh/wire/files.h"

#include <string.h>

static char *line_of(json_t *head, const char *data, size_t size)
{
    g_autoptr(GBytes) bytes = frame_format("file", head, data, size);
    size_t length;
    const char *text = g_bytes_get_data(bytes, &length);
    return g_strndup(text + strlen(FRAME_MARK), length - strlen(FRAME_MARK) - 1);
}

static void test_a_frame_carries_any_bytes(void)
{
    g_autofree char *line = line_of(json_pack("{ss}", "id", "a\tb\n"), "\0\n\xff", 3);
    g_auto(Frame) frame = { 0 };
    g_assert_null(strchr(line, '\n'));
    g_assert_true(frame_parse(line, &frame));
    g_assert_cmpstr(json_text_at(frame.head, "id"), ==, "a\tb\n");
    g_assert_cmpmem(frame.data, frame.size, "\0\n\xff", 3);
}

static void test_a_frame_that_was_cut_or_written_into_is_refused(void)
{
    g_autofree char *line = line_of(NULL, "rate 1234", 9);
    for (size_t at = 0; at < strlen(line); at++) {
        g_autofree char *cut = g_strndup(line, at), *noisy = g_strconcat(cut, "Hola", line + at, NULL);
        g_auto(Frame) frame = { 0 };
        g_assert_false(frame_parse(cut, &frame));
        g_assert_false(frame_parse(noisy, &frame));
    }
}

static void test_a_node_cannot_write_outside_the_results(void)
{
    g_autofree char *dir = g_dir_make_tmp(NULL, NULL), *root = g_build_filename(dir, "results", NULL),
                    *outside = g_build_filename(dir, "x", NULL);
    const char *const names[] = { "../x", "a/../../x", "\\056\\056/x", outside };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *line = line_of(json_pack("{ss si}", "path", names[i], "at", 0), "x", 1);
        g_auto(Frame) frame = { 0 };
        g_assert_true(frame_parse(line, &frame));
        g_assert_false(files_receive(&frame, root, NULL));
    }
    g_assert_cmpint(rmdir(dir), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ssh-wire/a-frame-carries-any-bytes", test_a_frame_carries_any_bytes);
    g_test_add_func("/ssh-wire/a-frame-that-was-cut-or-written-into-is-refused",
                    test_a_frame_that_was_cut_or_written_into_is_refused);
    g_test_add_func("/ssh-wire/a-node-cannot-write-outside-the-results",
                    test_a_node_cannot_write_outside_the_results);
    return g_test_run();
}
