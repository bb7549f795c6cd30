#include "base/hostlist.h"

#include "base/text.h"

static void test_lists_expand_in_order(void)
{
    static const char *const cases[][2] = {
        { "gpu1", "gpu1" },
        { "b,a.example.org,,b", "b a.example.org" },
        { " a, b\r\nc\n", "a b c" },
        { "gpu[08-10,12],login", "gpu08 gpu09 gpu10 gpu12 login" },
        { "n[9-11]", "n9 n10 n11" },
        { "r[1-2]n[01,3]-ib", "r1n01-ib r1n3-ib r2n01-ib r2n3-ib" },
        { "10.0.0.[1-2]", "10.0.0.1 10.0.0.2" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Pool) pool = pool_new();
        g_autofree char *names =
            g_strjoinv(" ", (char **)words_end(hostlist_expand(cases[i][0], pool, NULL)));
        g_assert_cmpstr(names, ==, cases[i][1]);
    }
}

static void test_bad_lists_say_why(void)
{
    static const char *const cases[][2] = {
        { " ,", "it is empty" },
        { "n[1-2", "its brackets do not match" },
        { "n1]", "its brackets do not match" },
        { "n[]", "brackets hold only numbers and rising ranges" },
        { "n[2-1]", "brackets hold only numbers and rising ranges" },
        { "n[1,]", "brackets hold only numbers and rising ranges" },
        { "n[-1]", "brackets hold only numbers and rising ranges" },
        { "n[a-c]", "brackets hold only numbers and rising ranges" },
        { "n[1[2]]", "brackets hold only numbers and rising ranges" },
        { "n[99999999999999999999]", "brackets hold only numbers and rising ranges" },
        { "n[0-999][0-999][0-999]", "it has more than 100000 names" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Pool) pool = pool_new();
        g_autoptr(Error) err = NULL;
        g_assert_null(hostlist_expand(cases[i][0], pool, &err));
        g_assert_cmpstr(err->message, ==,
                        pool_printf(pool, "'%s' is not a list of nodes: %s", cases[i][0], cases[i][1]));
        g_assert_nonnull(strstr(err->hint, "gpu[01-04,07]"));
    }
}

static void test_limits_are_exact(void)
{
    g_autoptr(Pool) pool = pool_new();
    g_assert_cmpuint(hostlist_expand("n[1-100000]", pool, NULL)->len, ==, HOSTLIST_MOST_NAMES);
    g_assert_nonnull(hostlist_expand(pool_printf(pool, "n[%0254d]", 1), pool, NULL));
    g_assert_null(hostlist_expand(pool_printf(pool, "n[%0254d]x", 1), pool, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hostlist/lists-expand-in-order", test_lists_expand_in_order);
    g_test_add_func("/hostlist/bad-lists-say-why", test_bad_lists_say_why);
    g_test_add_func("/hostlist/limits-are-exact", test_limits_are_exact);
    return g_test_run();
}
