/* Simulated fleets, put through the real plan, stages and judge. Only the measurements are made up. */
#include "fleet/fleet.h"
#include "base/text.h"
#include "fleet/retest.h"
#include "fleet/stages.h"
#include "model/answers.h"
#include "plan/cases.h"
#include "random.h"
#include "suite/load.h"

#include <math.h>

enum { MOST_NODES = 1024, RACK = 16 };
#define NOISE 0.02
#define SLOW 0.8

typedef struct {
    int nodes;
    const char *settings, *gate;
    double speed;
    bool slow_alone[MOST_NODES], slow_with_any[MOST_NODES], dead[MOST_NODES];
    int link[2]; /* slow between these, if they differ */
    int uplink;  /* the rack, from 1, whose way out is slow */
    bool mixed;  /* its second half is of other hardware */
    /* What came of it: */
    int pair_rounds;
    const Result *result;
} Simulation;

static int number_of(const Node *node)
{
    return (int)g_ascii_strtoll(node->name + 1, NULL, 10);
}

static double truth(const Simulation *fleet, const Case *bench_case)
{
    int first = number_of(&bench_case->node), ends = 0, inside = 0, size = (int)bench_case->team->len;
    double speed = fleet->speed ?: 100;
    if (size == 1)
        return speed * (fleet->slow_alone[first] ? SLOW : 1);
    bool slow = false;
    EACH(const Node, node, bench_case->team) {
        int n = number_of(node);
        slow |= fleet->slow_with_any[n];
        ends += n == fleet->link[0] || n == fleet->link[1];
        inside += n / RACK + 1 == fleet->uplink;
    }
    slow |= ends == 2 || (inside && inside < size);
    return speed * (slow ? SLOW : 1);
}

static void apply(Record *record, json_t *event)
{
    g_assert_true(record_apply(record, event, NULL));
    json_decref(event);
}

static void measure(const Simulation *fleet, Record *record, const Case *bench_case, GRand *random)
{
    int step = (int)record->steps->len;
    bool dies = fleet->dead[number_of(&bench_case->node)];
    apply(record, json_pack("{ss si si}", "event", "start", "step", step, "case", bench_case->index));
    apply(record, json_pack("{ss si s[{ss ss s{sf}}]}", "event", "step", "step", step, "attempts", "outcome",
                            dies ? "failed" : "ok", "reason", "it died", "metrics", "rate",
                            truth(fleet, bench_case) * (1 + NOISE * random_normal(random))));
}

/* Every case has one run, so that no median hides the noise. */
static Record *plan(const Simulation *fleet, Pool *pool)
{
    const char *text = pool_printf(pool,
                                   "{fleet: {%s}, engine: kubernetes, nodes: all, repeat: 1, workloads: {"
                                   "alone: &w {command: x, metrics: {rate: {%s}}}, pairs: {<<: *w, span: 2},"
                                   "racks: {<<: *w, span: {by: rack}}, all: {<<: *w, span: all}}}",
                                   fleet->settings ?: "", fleet->gate ?: "");
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) root = yaml_parse("suite", text, YAML_STRICT, problems);
    Suite *suite = pool_keep(pool, suite_from_node(root, "/", NULL, problems), (GDestroyNotify)suite_free);
    Record *record = pool_keep(pool, record_new(suite), (GDestroyNotify)record_free);
    GPtrArray *all = pool_array(pool);
    json_t *cases = json_array(), *nodes = json_array();
    for (int n = 0; n < fleet->nodes; n++) {
        Node *node = node_new(pool, pool_printf(pool, "n%d", n));
        node->usable_cpus = 8;
        node->group = pool_printf(pool, "r%d", n / RACK + 1);
        node->hardware = fleet->mixed && n >= fleet->nodes / 2 ? "new" : "old";
        g_ptr_array_add(all, node);
        json_array_append_new(nodes, node_to_json(node, NULL));
    }
    g_assert_true(cases_expand(suite, suite->workloads->pdata[0], all, cases, NULL));
    apply(record, json_pack("{ss ss}", "event", "run", "id", "x"));
    apply(record, json_pack("{ss so s{sO sO so}}", "event", "plan", "cases", cases, "fleet", "pairs", nodes,
                            "racks", nodes, "all", nodes));
    return record;
}

static void simulate(Simulation *fleet, GRand *random, Pool *pool)
{
    Record *record = plan(fleet, pool);
    for (guint done = 0; done < record->cases->len;) {
        /* A node that meets two partners does so one after the other. */
        int meetings[MOST_NODES] = { 0 }, most = 0;
        for (; done < record->cases->len; done++) {
            const Case *bench_case = record->cases->pdata[done];
            measure(fleet, record, bench_case, random);
            EACH(const Node, node, bench_case->team)
                if (bench_case->workload->span.nodes == 2 && ++meetings[number_of(node)] > most)
                    most++;
        }
        fleet->pair_rounds += most;
        apply(record, json_pack("{ss so}", "event", "round", "cases", stages_next(record, NULL)));
    }
    apply(record, json_pack("{ss si}", "event", "end", "ended", 1));
    fleet->result = pool_keep(pool, result_from_record(record), (GDestroyNotify)result_free);
}

/* Returns its suspects, as in "node n3; link n1 and n33". */
static const char *suspects_of(Simulation *fleet, Pool *pool)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GString) text = g_string_new(NULL);
    simulate(fleet, random, pool);
    EACH(const Suspect, suspect, fleet->result->suspects)
        g_string_append_printf(text, "%s%s %s", text->len ? "; " : "", suspect_kind_name(suspect->kind),
                               suspect->name);
    return pool_text(pool, text->str);
}

static void test_slow_nodes_are_named_and_healthy_ones_are_not(const void *size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int nodes = GPOINTER_TO_INT(size), slow = 0, named = 0, healthy = 0, blamed = 0, rounds = 0;
    for (int trial = 0; trial < 20480 / nodes; trial++) {
        g_autoptr(Pool) pool = pool_new();
        Simulation fleet = { nodes };
        for (int i = g_rand_int_range(random, 0, nodes / 20 + 1); i > 0; i--)
            (i % 4 ? fleet.slow_with_any : fleet.slow_alone)[g_rand_int_range(random, 0, nodes)] = true;
        simulate(&fleet, random, pool);
        bool accused[MOST_NODES] = { false }, by_name[MOST_NODES] = { false };
        EACH(const Suspect, suspect, fleet.result->suspects)
            EACH(const Node, node, suspect->nodes) {
                accused[number_of(node)] = true;
                by_name[number_of(node)] |= suspect->kind == SUSPECT_NODE;
            }
        for (int n = 0; n < nodes; n++) {
            bool bad = fleet.slow_alone[n] || fleet.slow_with_any[n];
            slow += bad, named += bad && by_name[n];
            healthy += !bad, blamed += !bad && accused[n];
        }
        rounds = MAX(rounds, fleet.pair_rounds);
    }
    g_test_message("named %d of %d slow nodes and blamed %d of %d healthy ones, in up to %d rounds", named,
                   slow, blamed, healthy, rounds);
    g_assert_cmpint(slow, >, 300);
    g_assert_cmpint(100L * named, >=, 99L * slow);
    g_assert_cmpint(1000L * blamed, <=, healthy);
    g_assert_cmpint(rounds, <=, 4);
}

static void test_a_healthy_fleet_passes_after_one_round(void)
{
    g_autoptr(Pool) pool = pool_new();
    Simulation fleet = { 64 };
    g_assert_cmpstr(suspects_of(&fleet, pool), ==, "");
    g_assert_cmpint(fleet.result->verdict, ==, VERDICT_PASS);
    g_assert_cmpint(fleet.pair_rounds, ==, 1);
    g_assert_cmpuint(fleet.result->cases->len, ==, 64 + 32 + 4 + 1);
}

static void test_a_link_is_told_from_its_nodes(void)
{
    g_autoptr(Pool) pool = pool_new();
    Simulation fleet = { 64, .link = { 1, 33 }, .slow_with_any[7] = true };
    g_assert_cmpstr(suspects_of(&fleet, pool), ==, "node n7; link n1 and n33");
    g_assert_cmpint(fleet.result->verdict, ==, VERDICT_FAIL);
    g_assert_cmpint(fleet.pair_rounds, <=, 4);
}

static void test_a_rack_is_told_from_its_nodes(void)
{
    g_autoptr(Pool) pool = pool_new();
    Simulation fleet = { 128, .uplink = 3 }, odd = { 128, .uplink = 3, .dead[40] = true };
    g_assert_cmpstr(suspects_of(&odd, pool), ==, "node n40; rack r3");
    g_assert_cmpint(odd.pair_rounds, <=, 4);
    g_assert_cmpstr(suspects_of(&fleet, pool), ==, "rack r3");
    g_assert_nonnull(strstr(((Suspect *)fleet.result->suspects->pdata[0])->conclusion, "uplinks"));
}

static void test_all_pairs_find_any_link(void)
{
    g_autoptr(Pool) pool = pool_new();
    Simulation fleet = { 8, "all_pairs: true", .link = { 2, 3 } };
    g_assert_cmpstr(suspects_of(&fleet, pool), ==, "link n2 and n3");
    g_assert_cmpint(fleet.pair_rounds, ==, 7 + 1); /* the slow one is repeated */
}

static void test_only_a_gate_catches_a_fleet_that_is_slow_throughout(void)
{
    g_autoptr(Pool) pool = pool_new();
    Simulation ungated = { 4, .speed = 50 }, gated = { 4, .speed = 50, .gate = "min: 90" };
    g_assert_cmpstr(suspects_of(&ungated, pool), ==, "");
    const GPtrArray *warnings = ungated.result->warnings;
    g_assert_nonnull(
        strstr(((Warning *)warnings->pdata[warnings->len - 1])->text, "slow throughout would pass"));
    g_assert_cmpstr(suspects_of(&gated, pool), ==, "node n0; node n1; node n2; node n3");
}

static void test_a_dead_node_is_left_out_of_later_stages(void)
{
    g_autoptr(Pool) pool = pool_new();
    Simulation fleet = { 6, .dead[2] = true };
    g_assert_cmpstr(suspects_of(&fleet, pool), ==, "node n2");
    const GPtrArray *cases = fleet.result->record->cases;
    g_assert_cmpuint(((Case *)cases->pdata[cases->len - 1])->team->len, ==, 5);
}

static void test_a_slow_node_among_mixed_hardware_is_not_taken_for_a_link(void)
{
    g_autoptr(Pool) pool = pool_new();
    Simulation fleet = { 64, .slow_with_any = { [20] = true, [40] = true }, .mixed = true };
    g_assert_cmpstr(suspects_of(&fleet, pool), ==, "node n20; node n40");
}

static void test_a_retest_has_the_suspect_with_partners_and_the_fleets_figures(void)
{
    g_autoptr(Pool) pool = pool_new();
    Simulation fleet = { 64, .slow_with_any[7] = true };
    g_assert_cmpstr(suspects_of(&fleet, pool), ==, "node n7");
    json_auto_t *tree = retest_suite_tree(fleet.result, true);
    g_autofree char *alone = json_format(json_at(tree, "workloads.alone.nodes.names"), STYLE_COMPACT);
    g_assert_cmpstr(alone, ==, "[\"n7\"]");
    g_assert_cmpuint(json_array_size(json_at(tree, "workloads.pairs.nodes.names")), ==, 4);
    g_assert_null(json_at(tree, "workloads.all"));
    const json_t *peers = json_object_get(json_at(tree, "fleet.baseline"), "alone on old, 8 CPUs");
    g_assert_cmpfloat(json_figure_at(peers, "rate.count"), ==, 64);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/fleet/64-nodes", GINT_TO_POINTER(64),
                         test_slow_nodes_are_named_and_healthy_ones_are_not);
    g_test_add_data_func("/fleet/1024-nodes", GINT_TO_POINTER(MOST_NODES),
                         test_slow_nodes_are_named_and_healthy_ones_are_not);
    g_test_add_func("/fleet/healthy", test_a_healthy_fleet_passes_after_one_round);
    g_test_add_func("/fleet/link", test_a_link_is_told_from_its_nodes);
    g_test_add_func("/fleet/rack", test_a_rack_is_told_from_its_nodes);
    g_test_add_func("/fleet/all-pairs", test_all_pairs_find_any_link);
    g_test_add_func("/fleet/slow-throughout", test_only_a_gate_catches_a_fleet_that_is_slow_throughout);
    g_test_add_func("/fleet/retest", test_a_retest_has_the_suspect_with_partners_and_the_fleets_figures);
    g_test_add_func("/fleet/dead-node", test_a_dead_node_is_left_out_of_later_stages);
    g_test_add_func("/fleet/a-slow-node-among-mixed-hardware-is-not-taken-for-a-link",
                    test_a_slow_node_among_mixed_hardware_is_not_taken_for_a_link);
    return g_test_run();
}
