#include "image/registry/url.h"

static void assert_gives(char *result, const char *expected)
{
    g_assert_cmpstr(result, ==, expected);
    g_free(result);
}

static void test_an_origin_cannot_be_disguised(void)
{
    assert_gives(url_origin("HTTPS://Example.org:443/v2/"), "https://example.org");
    assert_gives(url_origin("http://example.org:443?x"), "http://example.org:443");
    assert_gives(url_origin("https://example.org@example.net/"), NULL);
    assert_gives(url_origin("https://example.org\\.example.net/"), NULL);
    assert_gives(url_origin("file:///tmp/a"), NULL);
    assert_gives(url_origin("https:///a"), NULL);
}

static void test_only_this_machine_is_loopback(void)
{
    g_assert_true(url_is_loopback("http://localhost:5000/v2/"));
    g_assert_true(url_is_loopback("http://127.8.0.1"));
    g_assert_true(url_is_loopback("https://[::1]:5000/"));
    g_assert_false(url_is_loopback("http://localhost.example.org/"));
    g_assert_false(url_is_loopback("http://127.0.0.1.example.org/"));
    g_assert_false(url_is_loopback("http://localhost:1@example.org/"));
    g_assert_false(url_is_loopback("http://192.0.2.1/"));
}

static void test_relative_targets_are_resolved(void)
{
    const char *base = "https://example.org:1/v2/a/tags/list?last=x/y";
    assert_gives(url_resolve(base, "http://example.net/b"), "http://example.net/b");
    assert_gives(url_resolve(base, "//example.net/b"), "https://example.net/b");
    assert_gives(url_resolve(base, "/b?c=d:e"), "https://example.org:1/b?c=d:e");
    assert_gives(url_resolve(base, "?n=2"), "https://example.org:1/v2/a/tags/list?n=2");
    assert_gives(url_resolve(base, "next/a:b"), "https://example.org:1/v2/a/tags/next/a:b");
    assert_gives(url_resolve("https://example.org", "b"), "https://example.org/b");
}

static void test_the_next_link_is_picked_from_several(void)
{
    assert_gives(url_next_link("</a?n=1,2>; rel=\"next\""), "/a?n=1,2");
    assert_gives(url_next_link("</a>; rel=prev, </b> ; title=\"x, <y>\"; REL=Next"), "/b");
    assert_gives(url_next_link("</a>; rel=\"last\""), NULL);
    assert_gives(url_next_link("<;;="), NULL);
}

static void test_a_challenge_keeps_quoted_commas_and_its_own_parameters(void)
{
    const char *field = "Basic realm=\"a, b\", BEARER Realm=\"https://example.org/t\",service=s , "
                        "scope=\"repository:\\\"a:pull,push\", Other realm=x";
    g_autoptr(GHashTable) bearer = url_challenge(field, "Bearer");
    g_assert_cmpuint(g_hash_table_size(bearer), ==, 3);
    g_assert_cmpstr(g_hash_table_lookup(bearer, "realm"), ==, "https://example.org/t");
    g_assert_cmpstr(g_hash_table_lookup(bearer, "service"), ==, "s");
    g_assert_cmpstr(g_hash_table_lookup(bearer, "scope"), ==, "repository:\"a:pull,push");
    g_assert_null(url_challenge("Basic realm=\"Bearer\"", "Bearer"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/registry/origin", test_an_origin_cannot_be_disguised);
    g_test_add_func("/registry/loopback", test_only_this_machine_is_loopback);
    g_test_add_func("/registry/resolve", test_relative_targets_are_resolved);
    g_test_add_func("/registry/link", test_the_next_link_is_picked_from_several);
    g_test_add_func("/registry/challenge", test_a_challenge_keeps_quoted_commas_and_its_own_parameters);
    return g_test_run();
}
