#include "base/data/yaml.h"
#include "hepscore/config/python.h"
#include "hepscore/host.h"
#include "hepscore/score/arithmetic.h"
#include "hepscore/translate.h"
#include "suite/load.h"

static YamlNode *parse(const char *text)
{
    g_autoptr(Problems) problems = problems_new();
    YamlNode *node = yaml_parse("c.yaml", text, YAML_STRICT, problems);
    g_assert_nonnull(node);
    return node;
}

/* Each JSON text is what json.dumps(yaml.safe_load(...), sort_keys=True) gives. */
static void test_hash_is_that_of_pythons_json(void)
{
    static const char *const cases[][2] = {
        { "{b: 1, B: 1.0, é: 1e3, a: [~, yes, '1']}",
          "{\"B\": 1.0, \"a\": [null, true, \"1\"], \"b\": 1, \"\\u00e9\": \"1e3\"}" },
        { "{10: x, 9: y, -0x1: z}", "{\"-1\": \"z\", \"9\": \"y\", \"10\": \"x\"}" },
        { "{'10': x, '9': y}", "{\"10\": \"x\", \"9\": \"y\"}" },
        { "{on: 1}", "{\"true\": 1}" },
        { "[-1_000_000_000_000_000_000_000, 0x10000000000000000, '99999999999999999999']",
          "[-1000000000000000000000, 18446744073709551616, \"99999999999999999999\"]" },
        { "- 02000000000000000000000\n- 1000000000000000000:01",
          "[18446744073709551616, 60000000000000000001]" },
        { "[1.0e+16, 0.00001, -.inf, .nan, \"\\t\\x7f\"]", "[1e+16, 1e-05, -Infinity, NaN, \"\\t\\u007f\"]" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(YamlNode) node = parse(cases[i][0]);
        g_autofree char *printed = python_yaml(node);
        g_autoptr(YamlNode) again = parse(printed);
        g_autofree char *hash = python_hash(node), *second = python_hash(again);
        g_autofree char *expected = g_compute_checksum_for_string(G_CHECKSUM_SHA256, cases[i][1], -1);
        g_assert_cmpstr(hash, ==, expected);
        g_assert_cmpstr(second, ==, expected);
    }
}

static void test_any_text_is_printed_so_that_it_reads_back(void)
{
    static const char *const pieces[] = { "a", "No", "null", "1",  ".", "e+",           ":",  " ", "\n", "#",
                                          "'", "\"", "-",    "<<", "é", "\xe2\x80\xa8", "\t", "~" };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int n = g_rand_int_range(random, 0, 5); n > 0; n--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        json_auto_t *value = json_pack("{s[s]}", text->str, text->str);
        g_autofree char *printed = python_yaml_of_json(value);
        g_autoptr(YamlNode) node = parse(printed);
        json_auto_t *read_back = python_value(node);
        g_assert_true(json_equal(value, read_back));
    }
}

static void test_rounding_is_by_the_exact_binary_value(void)
{
    g_assert_cmpfloat(hep_round4(0.03125), ==, 0.0312); /* a true tie goes to even */
    g_assert_cmpfloat(hep_round4(0.09375), ==, 0.0938);
    g_assert_cmpfloat(hep_round4(0.00035), ==, 0.0003); /* just below its tie, though 0.00035 * 1e4 is not */
    g_assert_cmpfloat(hep_round4(1e308), ==, 1e308);
}

static void test_config_becomes_an_ordinary_suite_on_its_own_scale(void)
{
    g_autoptr(YamlNode) root =
        parse("hepscore:\n"
              "  settings: {name: My site, reference_machine: x, method: geometric_mean,\n"
              "    repetitions: 3, scaling: 10, addarch: true,\n"
              "    registry: ['oras://example.org/sif', 'docker://example.org/oci']}\n"
              "  benchmarks:\n"
              "    a_1: {version: v1, ref_scores: {s: 5}, weight: 2, gpu: true, args: {events: 3}}\n"
              "    b: {version: v1, ref_scores: {s: 5}, weight: 0}\n");
    g_autoptr(Problems) problems = problems_new();
    g_assert_true(hep_is_config(root));
    g_autoptr(YamlNode) tree = hep_translate(root, problems);
    g_assert_false(hep_is_config(tree));
    g_autoptr(Suite) suite = suite_from_node(tree, "/", NULL, problems);
    g_assert_nonnull(suite);
    g_assert_true(suite->shim && suite->layout == LAYOUT_NESTED);
    const Workload *workload = suite_workload(suite, "a_1");
    g_autofree char *args = g_strjoinv(" ", (char **)workload->args);
    g_assert_cmpstr(args, ==, "-W --events 3");
    g_assert_cmpstr(workload->image, ==, "example.org/oci/a_1:v1");
    g_assert_cmpstr(workload->summary, ==, "a_1_summary.json");
    g_assert_cmpfloat(workload_metric(workload, "s")->reference, ==, 0.5);
    g_assert_cmpfloat(workload->weight, ==, 2);
    g_assert_cmpint(workload->resources.gpus, ==, -1);
    g_assert_cmpint(workload->policy.repeat.runs, ==, 3);
}

static void test_a_cpu_quota_below_the_cores_is_warned_of(void)
{
    for (int quota = 2; quota <= 64; quota += 62) {
        MachineDetails machine = { .cpu_quota = quota };
        Node node = { .machine = &machine };
        HepHost host = { .node = &node, .cores = 64, .disk = 1e15 };
        g_autoptr(Problems) problems = problems_new();
        hep_host_check(&host, &(HepConfig){ .docker = true }, "out", problems);
        g_assert_cmpuint(problems->errors, ==, 0);
        g_assert_cmpuint(problems->all->len, ==, quota < 64);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hepscore/hash-is-that-of-pythons-json", test_hash_is_that_of_pythons_json);
    g_test_add_func("/hepscore/any-text-is-printed-so-that-it-reads-back",
                    test_any_text_is_printed_so_that_it_reads_back);
    g_test_add_func("/hepscore/rounding-is-by-the-exact-binary-value",
                    test_rounding_is_by_the_exact_binary_value);
    g_test_add_func("/hepscore/config-becomes-an-ordinary-suite-on-its-own-scale",
                    test_config_becomes_an_ordinary_suite_on_its_own_scale);
    g_test_add_func("/hepscore/a-cpu-quota-below-the-cores-is-warned-of",
                    test_a_cpu_quota_below_the_cores_is_warned_of);
    return g_test_run();
}
