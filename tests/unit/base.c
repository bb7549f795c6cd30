/* Text, numbers, JSON and YAML: tables of cases, and seeded round trips. */
#include "base/data/yaml.h"
#include "base/os/cpus.h"
#include "base/quantity.h"
#include "base/text.h"
#include "model/template.h"
#include "suite/load.h"

#include <math.h>

enum { ROUNDS = 2000 };

static void test_quantities_and_durations(void)
{
    static const struct {
        bool (*parse)(const char *, double *, Error **);
        const char *text;
        double value; /* NaN if it is refused */
    } cases[] = {
        { quantity_parse, "100m", 0.1 },   { quantity_parse, "1.5Gi", 1610612736 },
        { quantity_parse, "1e3", 1000 },   { quantity_parse, "2E", 2e18 },
        { quantity_parse, "4K", NAN },     { quantity_parse, "", NAN },
        { duration_parse, "1h30m", 5400 }, { duration_parse, "10 MIN", 600 },
        { duration_parse, "250ms", 0.25 }, { duration_parse, "90", 90 },
        { duration_parse, "1m30", NAN },   { duration_parse, "-1s", NAN },
        { percent_parse, "2 %", 0.02 },    { percent_parse, "2", NAN },
        { number_parse, "1,5", NAN },      { number_parse, "0x10", NAN },
        { number_parse, "inf", NAN },      { number_parse, "1e999", NAN },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) err = NULL;
        double value;
        if (cases[i].parse(cases[i].text, &value, &err))
            g_assert_cmpfloat(value, ==, cases[i].value);
        else
            g_assert_true(isnan(cases[i].value) && err->hint);
    }
}

static void test_figures_are_rounded_for_people(void)
{
    g_assert_cmpstr(number_rounded(-1234567.8, 4).text, ==, "-1,234,568");
    g_assert_cmpstr(number_rounded(9.99996, 4).text, ==, "10.00");
    g_assert_cmpstr(number_rounded(0.0123456, 3).text, ==, "0.0123");
    g_assert_cmpstr(duration_rounded(59.99).text, ==, "1m00s");
    g_assert_cmpstr(bytes_rounded(1.5 * (1 << 30)).text, ==, "1.50 GiB");
}

static char *random_text(GRand *random)
{
    static const char *const pieces[] = { "a",
                                          "NaN",
                                          " ",
                                          "\"",
                                          "'",
                                          "\\",
                                          "{{",
                                          "x}}",
                                          "{{x}}",
                                          "{",
                                          "\n",
                                          "\t",
                                          ": ",
                                          "#",
                                          "$x",
                                          "\x7f",
                                          "\x01",
                                          "é",
                                          "\xe2\x80\xa8",
                                          "\xc2\x85",
                                          "\xf0\x9f\x9a\xa2" };
    GString *text = g_string_new(NULL);
    for (int n = g_rand_int_range(random, 0, 8); n > 0; n--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, FALSE);
}

static void test_json_reads_back_exactly_as_json_and_as_yaml(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < ROUNDS; i++) {
        g_autofree char *text = random_text(random);
        double number = ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -200, 200));
        json_auto_t *value =
            json_pack("{ss s[fo]}", "text", text, "numbers", number, json_figure(i % 2 ? -INFINITY : NAN));
        g_autofree char *python = json_format(value, STYLE_PYTHON),
                        *pretty = json_format(value, STYLE_PRETTY);
        json_auto_t *again = json_parse("x", python, NULL);
        g_assert_true(json_equal(value, again));

        g_autoptr(Problems) problems = problems_new();
        g_autoptr(YamlNode) root = yaml_parse("x", pretty, YAML_STRICT, problems);
        g_assert_cmpstr(yaml_node_get(root, "text")->text, ==, text);
        g_assert_cmpfloat(
            g_ascii_strtod(((YamlNode *)yaml_node_get(root, "numbers")->items->pdata[0])->text, NULL), ==,
            number);
    }
}

static void test_plain_scalars_take_yaml_1_1_types(void)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) root =
        yaml_parse("x", "[yes, Off, ~, 010, 0x1F, 1_000, 1:30, .5, 1.0e+3, 1.0e+16, .inf, y, 08, 1e3, '1']",
                   YAML_STRICT, problems);
    json_auto_t *value = yaml_node_to_json(root);
    g_autofree char *text = json_format(value, STYLE_PYTHON);
    g_assert_cmpstr(
        text, ==,
        "[true, false, null, 8, 31, 1000, 90, 0.5, 1000.0, 1e+16, Infinity, \"y\", \"08\", \"1e3\", \"1\"]");
}

static void test_own_keys_then_earlier_merges_win(void)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) root = yaml_parse(
        "x", "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {p: 3, <<: [*a, *b]}", YAML_STRICT, problems);
    json_auto_t *value = yaml_node_to_json(yaml_node_get(root, "c"));
    g_autofree char *text = json_format(value, STYLE_SORTED);
    g_assert_cmpstr(text, ==, "{\"p\":3,\"q\":1,\"r\":2}");
    g_assert_cmpuint(problems->all->len, ==, 0);
}

static void fill_nothing(G_GNUC_UNUSED GString *out, G_GNUC_UNUSED const char *name, G_GNUC_UNUSED void *data)
{
    g_assert_not_reached();
}

static void test_escaped_text_survives_expansion(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < ROUNDS; i++) {
        g_autofree char *text = random_text(random), *escaped = template_escape(text, NULL);
        g_autofree char *expanded = template_expand(escaped, fill_nothing, NULL);
        g_assert_cmpstr(expanded, ==, text);
    }
}

static void test_shell_words_split_back_into_themselves(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < ROUNDS; i++) {
        g_autofree char *word = random_text(random), *line = text_shell_words(WORDS("echo", word));
        g_auto(GStrv) words = NULL;
        g_assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
        g_assert_cmpstr(words[1], ==, word);
    }
}

static void test_cpu_lists_have_one_spelling(void)
{
    CpuSet set;
    g_assert_true(cpuset_parse("8, 2,0-1,4000-4001", &set, NULL));
    g_autofree char *text = cpuset_format(&set);
    g_assert_cmpstr(text, ==, "0-2,8,4000-4001");
    g_assert_false(cpuset_parse("3-1", &set, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/base/quantities-and-durations", test_quantities_and_durations);
    g_test_add_func("/base/figures-are-rounded-for-people", test_figures_are_rounded_for_people);
    g_test_add_func("/base/json-reads-back-exactly-as-json-and-as-yaml",
                    test_json_reads_back_exactly_as_json_and_as_yaml);
    g_test_add_func("/base/plain-scalars-take-yaml-1-1-types", test_plain_scalars_take_yaml_1_1_types);
    g_test_add_func("/base/own-keys-then-earlier-merges-win", test_own_keys_then_earlier_merges_win);
    g_test_add_func("/base/escaped-text-survives-expansion", test_escaped_text_survives_expansion);
    g_test_add_func("/base/shell-words-split-back-into-themselves",
                    test_shell_words_split_back_into_themselves);
    g_test_add_func("/base/cpu-lists-have-one-spelling", test_cpu_lists_have_one_spelling);
    return g_test_run();
}
