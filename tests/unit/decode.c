/* How bytes become text. */
#include "base/data/decode.h"

#include <string.h>

static void test_any_split_of_the_bytes_gives_the_same_text(void)
{
    static const char *const encodings[] = { "UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE" };
    for (size_t e = 0; e < G_N_ELEMENTS(encodings); e++) {
        gsize size;
        g_autofree char *bytes =
            g_convert("\ufeffa\r\né\r\r€\n\U0001F600\r\n", -1, encodings[e], "UTF-8", NULL, &size, NULL);
        for (size_t first = 4; first <= size; first++) {
            g_autoptr(Decoder) decoder = decoder_new();
            g_autoptr(GString) text = g_string_new(NULL);
            decoder_feed(decoder, bytes, first, false, text);
            decoder_feed(decoder, bytes + first, size - first, true, text);
            g_assert_cmpstr(text->str, ==, "a\né\n\n€\n\U0001F600\n");
        }
    }
}

static void test_output_keeps_what_is_around_a_stray_byte(void)
{
    static const char bytes[] = "1\3512\0003\303";
    g_autoptr(GString) text = output_decode(bytes, sizeof bytes - 1);
    g_assert_cmpstr(text->str, ==, "1\ufffd2 3\ufffd");
}

static void assert_refused(const char *bytes, size_t size, const char *message)
{
    g_autoptr(Error) err = NULL;
    g_assert_null(text_decode("f", bytes, size, &err));
    g_assert_cmpstr(err->message, ==, message);
    g_assert_cmpstr(err->hint, ==, "save it as UTF-8");
}

static void test_a_file_that_is_not_text_is_refused_at_its_line(void)
{
    g_autofree char *lines = g_strnfill(100000, '\n'), *late = g_strconcat(lines, "caf\351\n", NULL);
    assert_refused(late, strlen(late), "f:100001:4: byte 0xe9 is not UTF-8 text");
    assert_refused("a\0b\0", 4, "f:1:2: byte 0x00 is not UTF-8 text");
    assert_refused("\377\376a\0\n\0b", 7, "f:2:1: byte 0x62 is not UTF-16LE text");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/decode/any-split-of-the-bytes-gives-the-same-text",
                    test_any_split_of_the_bytes_gives_the_same_text);
    g_test_add_func("/decode/output-keeps-what-is-around-a-stray-byte",
                    test_output_keeps_what_is_around_a_stray_byte);
    g_test_add_func("/decode/a-file-that-is-not-text-is-refused-at-its-line",
                    test_a_file_that_is_not_text_is_refused_at_its_line);
    return g_test_run();
}
