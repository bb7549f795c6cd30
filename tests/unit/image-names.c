#include "base/text.h"
#include "image/reference.h"

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void test_names_are_read_as_the_engines_read_them(void)
{
    static const struct {
        const char *text, *registry, *repository, *tag, *digest;
    } cases[] = {
        { "debian", "docker.io", "library/debian", "latest" },
        { "debian:12", "docker.io", "library/debian", "12" },
        { "index.docker.io/debian", "docker.io", "library/debian", "latest" },
        { "nvidia/cuda:12.4.1-base", "docker.io", "nvidia/cuda", "12.4.1-base" },
        { "localhost/seatrial:0.1", "localhost", "seatrial", "0.1" },
        { "localhost:5000", "docker.io", "library/localhost", "5000" },
        { "node:5000/a/b__c/d--e", "node:5000", "a/b__c/d--e", "latest" },
        { "[::1]:5000/a:V_1", "[::1]:5000", "a", "V_1" },
        { "docker://Registry.Example.ORG/org.example/a:1", "registry.example.org", "org.example/a", "1" },
        { "oras://example.org/a@" DIGEST, "example.org", "a", NULL, DIGEST },
        { "example.org:443/a:1@" DIGEST, "example.org:443", "a", "1", DIGEST },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Reference) reference = reference_parse(cases[i].text, NULL);
        g_assert_nonnull(reference);
        g_assert_cmpstr(reference->registry, ==, cases[i].registry);
        g_assert_cmpstr(reference->repository, ==, cases[i].repository);
        g_assert_cmpstr(reference->tag, ==, cases[i].tag);
        g_assert_cmpstr(reference->digest, ==, cases[i].digest);
    }
}

static void test_a_bad_name_is_refused_with_the_rule_that_it_breaks(void)
{
    g_autofree char *long_tag = g_strdup_printf("a:%0129d", 1), *long_name = g_strnfill(256, 'a');
    const char *cases[][2] = {
        { "", "letters and digits" },
        { "Team/app", "lower case" },
        { "example.org/", "letters and digits" },
        { "example.org/a/../b", "letters and digits" },
        { "example.org/a?b", "letters and digits" },
        { "a\n", "letters and digits" },
        { "a:", "a tag is" },
        { "a:-1", "a tag is" },
        { long_tag, "a tag is" },
        { long_name, "at most 255" },
        { "a@sha256:abc", "a digest is" },
        { "example.org:port/a", "HOST:PORT" },
        { "https://example.org/a", "only docker:// and oras://" },
        { "me:hunter2@example.org/a", "cannot hold a user name or password" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) err = NULL;
        g_assert_null(reference_parse(cases[i][0], &err));
        g_assert_nonnull(strstr(err->message, cases[i][1]));
        g_assert_null(strstr(err->message, "hunter2"));
    }
}

static void test_tags_sort_newest_first_from_any_order(void)
{
    const char *const sorted[] = { "25.10-py3", "25.09-py3", "2",       "v1.10.0", "1.9.1",
                                   "v1.9",      "1.9-rc10",  "1.9-rc2", "v1.0.20", "1.0.3",
                                   "9fa3c1e",   "latest",    "nightly", NULL };
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int round = 0; round < 50; round++) {
        g_autoptr(GPtrArray) tags = words_new();
        for (const char *const *tag = sorted; *tag; tag++)
            g_ptr_array_insert(tags, g_rand_int_range(dice, 0, (int)tags->len + 1), g_strdup(*tag));
        reference_sort_tags(tags);
        for (guint i = 0; i < tags->len; i++)
            g_assert_cmpstr(tags->pdata[i], ==, sorted[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/image/names", test_names_are_read_as_the_engines_read_them);
    g_test_add_func("/image/bad-names", test_a_bad_name_is_refused_with_the_rule_that_it_breaks);
    g_test_add_func("/image/tag-order", test_tags_sort_newest_first_from_any_order);
    return g_test_run();
}
