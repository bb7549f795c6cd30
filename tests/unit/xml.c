/* What a walk of an XML document sees, and what it refuses. */
#include "base/data/xml.h"

#include <string.h>

static void enter(XmlWalk *walk, const char *name, const char *id)
{
    g_string_append_printf(walk->data, "%ld:%s%s%s(", walk->line, name, id ? "#" : "", id ? id : "");
}

static void leave(XmlWalk *walk, G_GNUC_UNUSED const char *name, const char *text)
{
    g_string_append_printf(walk->data, "%s)", text);
}

/* What was seen from line 10 on, and then "!LINE:CAUSE" if it failed. */
static char *seen_in(const char *text)
{
    GString *seen = g_string_new(NULL);
    g_autoptr(Error) err = NULL;
    XmlWalk walk = { enter, leave, seen, 10 };
    if (!xml_walk(&walk, text, strlen(text), &err))
        g_string_append_printf(seen, "!%ld:%s", walk.line, err->message);
    return g_string_free(seen, FALSE);
}

static void test_elements_come_with_their_text_and_lines(void)
{
    static const char *const cases[][2] = {
        { "<a>\n<b x='1' id='7'> 1 &lt;&#233; <![CDATA[<c>]]>\n</b><!-- <d/> --><e/></a>",
          "10:a(11:b#7(1 <é <c>)12:e())" },
        { "<?xml version='1.0' encoding='UTF-16'?><a>é</a>\n$ more <b>", "10:a(é)" },
        { "<!DOCTYPE a SYSTEM 'absent.dtd'>\n<a/>", "11:a()" },
        { "<a>\n<b>1</c>\n<d/></a>", "10:a(11:b(!11:?*" },
        { "<a><b>1</b>\n<c>2", "10:a(10:b(1)11:c(!11:?*" },
        { "<a>&b;</a>", "10:a(!10:?*" },
        { "<!DOCTYPE a [<!ENTITY b SYSTEM 'absent'>]><a>&b;</a>", "!10:it declares an entity" },
        { "", "!10:?*" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *seen = seen_in(cases[i][0]);
        if (!g_pattern_match_simple(cases[i][1], seen))
            g_error("expected \"%s\", found \"%s\"", cases[i][1], seen);
    }
}

static void test_depth_and_text_are_bounded(void)
{
    g_autoptr(GString) deep = g_string_new(NULL);
    for (int i = 0; i < 100000; i++)
        g_string_append(deep, "<a>");
    g_autofree char *refusal = seen_in(deep->str), *letters = g_strnfill(1000000, 'x'),
                    *text = g_strconcat("<a>", letters, "</a>", NULL), *seen = seen_in(text);
    g_assert_true(g_str_has_suffix(refusal, "!10:it is nested more than 64 deep"));
    g_assert_cmpuint(strlen(seen), ==, strlen("10:a()") + 65536);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/xml/elements-come-with-their-text-and-lines",
                    test_elements_come_with_their_text_and_lines);
    g_test_add_func("/xml/depth-and-text-are-bounded", test_depth_and_text_are_bounded);
    return g_test_run();
}
