/* The shapes of fault that a fleet's judge must tell apart. fleet-trials.c tries them at random. */
#include "made-up-fleet.h"

static Pool *pool;

static MadeUpFleet *fleet_of(int count)
{
    MadeUpFleet *fleet = pool_alloc(pool, sizeof *fleet);
    fleet->count = count;
    fleet->noise = 0.01;
    return fleet;
}

/* Returns its verdict and its suspects, as in "fail: node n3; link n1 and n33". */
static const char *run_suite(MadeUpFleet *fleet, const Suite *suite)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    simulate(fleet, suite, random, pool);
    g_autoptr(GString) text = g_string_new(verdict_name(fleet->result->verdict));
    EACH(const Suspect, suspect, fleet->result->suspects)
        g_string_append_printf(text, "%s %s %s", suspect_index ? ";" : ":", suspect_kind_name(suspect->kind),
                               suspect->name);
    return pool_text(pool, text->str);
}

static const Suite *retest_of(const MadeUpFleet *fleet)
{
    json_auto_t *tree = retest_suite_tree(fleet->result, "first", true);
    if (fleet->bare)
        json_object_set_new(json_at(tree, "engine"), "type", json_string("slurm"));
    return suite_from_tree(yaml_node_from_json(tree, "retest"), pool);
}

static const char *cleared(const MadeUpFleet *fleet)
{
    const char *text = "";
    EACH(const char, name, fleet->result->cleared)
        text = pool_printf(pool, "%s%s%s", text, *text ? " " : "", name);
    return text;
}

/* The size of the one team that ran WORKLOAD. */
static guint team_size(const MadeUpFleet *fleet, const char *workload)
{
    guint size = 0;
    EACH(const Case, bench_case, fleet->result->record->cases)
        if (text_is(bench_case->workload->name, workload)) {
            g_assert_cmpuint(size, ==, 0);
            size = bench_case->team->len;
        }
    return size;
}

#define ASSERT_GIVES(fleet, answer) g_assert_cmpstr(run_suite(fleet, suite_of(fleet, pool)), ==, answer)
#define ASSERT_RETEST_GIVES(fleet, answer) g_assert_cmpstr(run_suite(fleet, retest_of(fleet)), ==, answer)

/* The first claim in that STATE whose text has WORDS, or NULL. */
static const Claim *claim_of(const MadeUpFleet *fleet, ClaimState state, const char *words)
{
    EACH(const Claim, claim, fleet->result->all_claims)
        if (claim->state == state && strstr(claim->text, words))
            return claim;
    return NULL;
}

static void test_a_healthy_fleet_passes_and_says_what_held_each_figure(void)
{
    MadeUpFleet *fleet = fleet_of(64);
    fleet->alone = "min: 90";
    ASSERT_GIVES(fleet, "pass");
    g_assert_cmpint(fleet->pair_rounds, ==, 4);
    g_assert_nonnull(claim_of(fleet, CLAIM_HELD, "alone's rate is held to its gate and to 63 peers"));
    g_assert_nonnull(
        claim_of(fleet, CLAIM_HELD, "racks's rate is held to 3 peers and to 40% of what the pairs"));
    g_assert_nonnull(claim_of(fleet, CLAIM_HELD, "all's rate is held to 40% of what the pairs showed"));
    g_assert_nonnull(claim_of(fleet, CLAIM_NOT_COVERED, "slow throughout in pairs's rate"));
    g_assert_null(claim_of(fleet, CLAIM_NOT_COVERED, "slow throughout in alone's rate"));
    fleet = fleet_of(256);
    ASSERT_GIVES(fleet, "pass");
    g_assert_cmpint(fleet->pair_rounds, ==, 2);
}

static void test_a_figure_that_nothing_holds_is_unproven(void)
{
    MadeUpFleet *fleet = fleet_of(2);
    ASSERT_GIVES(fleet, "not-judged");
    g_assert_nonnull(claim_of(fleet, CLAIM_HELD, "alone's rate is held to 1 peer"));
    const Claim *claim = claim_of(fleet, CLAIM_UNPROVEN, "pairs's rate is held to nothing");
    g_assert_cmpstr(claim->hint, ==,
                    "state what was promised, with `seatrial report DIR --min pairs.rate=VALUE`");
    fleet->pairs = "better: higher, max: 1000";
    ASSERT_GIVES(fleet, "not-judged");
    fleet->pairs = "min: 400";
    ASSERT_GIVES(fleet, "pass");
    fleet->nodes[0].loss = fleet->nodes[1].loss = 1;
    ASSERT_GIVES(fleet, "not-judged");
}

static void test_twins_that_disagree_do_not_pass(void)
{
    MadeUpFleet *fleet = fleet_of(2);
    fleet->pairs = "min: 400";
    fleet->nodes[1].loss = 0.15;
    ASSERT_GIVES(fleet, "inconclusive");
    fleet->nodes[1].loss = 5.0 / 6;
    ASSERT_GIVES(fleet, "fail: node n1");
    fleet->alone = "min: 1";
    ASSERT_GIVES(fleet, "fail: node n1");
}

static void test_the_best_group_counts_though_it_is_the_smaller(void)
{
    MadeUpFleet *fleet = fleet_of(5);
    fleet->nodes[0].loss = fleet->nodes[2].loss = fleet->nodes[3].loss = 0.15;
    fleet->pairs = "min: 400";
    ASSERT_GIVES(fleet, "fail: node n0; node n2; node n3");
}

static void test_one_node_far_ahead_blames_none_and_passes_none(void)
{
    MadeUpFleet *fleet = fleet_of(16);
    fleet->nodes[3].loss = -0.12;
    ASSERT_GIVES(fleet, "pass");
    fleet->nodes[3].loss = -1;
    ASSERT_GIVES(fleet, "inconclusive");
    fleet->alone = "min: 1";
    ASSERT_GIVES(fleet, "inconclusive");
}

static void test_bad_adapters_are_named_though_they_spoil_every_far_pair(void)
{
    MadeUpFleet *fleet = fleet_of(8);
    fleet->nodes[0].nic_loss = fleet->nodes[1].nic_loss = 0.99;
    ASSERT_GIVES(fleet, "fail: node n0; node n1");
    fleet->nodes[2].nic_loss = fleet->nodes[3].nic_loss = 0.99;
    ASSERT_GIVES(fleet, "fail: node n0; node n1; node n2; node n3");
    fleet = fleet_of(3);
    fleet->nodes[1].nic_loss = 0.3;
    ASSERT_GIVES(fleet, "fail: node n1");
    fleet = fleet_of(8);
    fleet->nodes[2].team_exit_code = fleet->nodes[5].team_exit_code = 1;
    ASSERT_GIVES(fleet, "fail: node n2; node n5");
}

static void test_a_link_is_told_from_its_nodes(void)
{
    MadeUpFleet *fleet = fleet_of(64);
    fleet->nodes[1] = (MadeUpNode){ .link_to = 33 + 1, .link_loss = 0.2 };
    fleet->nodes[7].nic_loss = 0.2;
    ASSERT_GIVES(fleet, "fail: node n7; link n1 and n33");
    fleet->nodes[7].nic_loss = 0;
    ASSERT_RETEST_GIVES(fleet, "fail: link n1 and n33");
}

static void test_all_pairs_find_any_link(void)
{
    MadeUpFleet *fleet = fleet_of(8);
    fleet->nodes[1] = (MadeUpNode){ .link_to = 6 + 1, .link_loss = 0.2 };
    ASSERT_GIVES(fleet, "pass");
    g_assert_nonnull(claim_of(fleet, CLAIM_NOT_COVERED, "the links that no pair crossed"));
    fleet->settings = "all_pairs: true";
    ASSERT_GIVES(fleet, "fail: link n1 and n6");
    g_assert_cmpint(fleet->pair_rounds, ==, 7 + 1); /* the slow one is repeated */
}

static void test_a_racks_uplink_is_told_from_its_nodes(void)
{
    MadeUpFleet *fleet = fleet_of(64);
    fleet->uplink_loss[2] = 0.95;
    ASSERT_GIVES(fleet, "fail: rack r2");
    g_assert_nonnull(strstr(((Suspect *)fleet->result->suspects->pdata[0])->conclusion, "uplinks"));
    fleet->nodes[40].exit_code = 1;
    fleet->nodes[41].nic_loss = 0.5;
    ASSERT_GIVES(fleet, "fail: node n40; node n41; rack r2");
}

static void test_a_slow_spine_fails_unless_the_fleet_is_tiered(void)
{
    MadeUpFleet *fleet = fleet_of(64);
    fleet->spine_loss = 0.3;
    ASSERT_GIVES(fleet, "fail: fabric between the racks");
    fleet->settings = "tiered: true";
    ASSERT_GIVES(fleet, "pass");
    fleet->uplink_loss[1] = 0.6;
    ASSERT_GIVES(fleet, "fail: rack r1");
}

static void test_larger_teams_are_held_to_the_pairs_and_to_each_other(void)
{
    MadeUpFleet *fleet = fleet_of(40);
    fleet->whole_loss = 0.998;
    ASSERT_GIVES(fleet, "fail: fabric all on n0 and 39 more");
    fleet->whole = "min: 0.1";
    ASSERT_GIVES(fleet, "pass");
    fleet->switch_loss[2] = 0.3; /* the rack that is half the size of the others */
    ASSERT_GIVES(fleet, "fail: rack r2");
    fleet->switch_loss[0] = fleet->switch_loss[1] = fleet->switch_loss[2] = 0.7;
    ASSERT_GIVES(fleet, "fail: rack r0; rack r1; rack r2");
}

static void test_a_node_that_differs_from_its_delivery_is_a_suspect(void)
{
    MadeUpFleet *fleet = fleet_of(12);
    fleet->nodes[1].cpus = USUAL_CPUS - 1;
    ASSERT_GIVES(fleet, "pass");
    fleet->nodes[3].cpus = fleet->nodes[4].cpus = USUAL_CPUS / 2;
    fleet->nodes[6].memory = 448e9;
    fleet->nodes[8].model = "other";
    ASSERT_GIVES(fleet, "fail: node n3; node n4; node n6; node n8");
    g_assert_nonnull(claim_of(fleet, CLAIM_BROKEN, "n3 has 32 CPUs, where 8 others have 64 CPUs"));
    fleet->nodes[4].cpus = 0;
    ASSERT_RETEST_GIVES(fleet, "fail: node n3; node n6; node n8");
    memset(fleet->nodes, 0, sizeof fleet->nodes);
    ASSERT_RETEST_GIVES(fleet, "pass");

    fleet = fleet_of(8);
    for (int n = 0; n < 3; n++)
        fleet->nodes[n] = (MadeUpNode){ .loss = 0.8, .cpus = USUAL_CPUS - 1 };
    ASSERT_GIVES(fleet, "fail: node n0; node n1; node n2");

    fleet = fleet_of(8);
    for (int n = 0; n < 8; n++)
        fleet->nodes[n] = (MadeUpNode){ .model = "one", .cpus = n < 4 ? USUAL_CPUS / 2 : 0 };
    ASSERT_GIVES(fleet, "fail: node n0; node n1; node n2; node n3");
}

static void test_a_mixed_fleet_is_judged_by_model(void)
{
    for (int labelled = 0; labelled < 2; labelled++) {
        MadeUpFleet *fleet = fleet_of(23);
        for (int n = 0; n < 23; n++)
            fleet->nodes[n] = n % 4 ? (MadeUpNode){ .model = labelled ? "new" : NULL }
                                    : (MadeUpNode){ 0.5, 0.5, .cpus = 32, .model = labelled ? "old" : NULL };
        ASSERT_GIVES(fleet, "pass");
        fleet->nodes[4].nic_loss = 0.7;
        fleet->nodes[5].nic_loss = 0.5;
        ASSERT_GIVES(fleet, "fail: node n4; node n5");
    }
}

static void test_a_dead_node_is_left_out_of_later_stages(void)
{
    MadeUpFleet *fleet = fleet_of(6);
    fleet->nodes[2].exit_code = 1;
    ASSERT_GIVES(fleet, "fail: node n2");
    const GPtrArray *cases = fleet->result->record->cases;
    g_assert_cmpuint(((Case *)cases->pdata[cases->len - 1])->team->len, ==, 5);
    fleet->nodes[2].exit_code = 127;
    ASSERT_GIVES(fleet, "not-judged");
}

static const char *conclusion(const MadeUpFleet *fleet)
{
    return ((const Suspect *)fleet->result->suspects->pdata[0])->conclusion;
}

static void test_a_node_whose_pairs_fail_outright_is_not_called_slow(void)
{
    MadeUpFleet *fleet = fleet_of(8);
    fleet->nodes[2].team_exit_code = 1;
    ASSERT_GIVES(fleet, "fail: node n2");
    g_assert_true(g_str_has_prefix(conclusion(fleet), "it fails with known-good partners"));
    fleet->nodes[2] = (MadeUpNode){ .nic_loss = 0.5 };
    ASSERT_GIVES(fleet, "fail: node n2");
    g_assert_true(g_str_has_prefix(conclusion(fleet), "it is slow with known-good partners"));
}

static void test_nodes_that_all_fail_alike_are_no_suspects(void)
{
    MadeUpFleet *fleet = fleet_of(3);
    fleet->nodes[0].exit_code = fleet->nodes[1].exit_code = fleet->nodes[2].exit_code = 1;
    ASSERT_GIVES(fleet, "not-judged");
    g_assert_nonnull(claim_of(fleet, CLAIM_UNPROVEN, "all 3 nodes that ran alone failed alike"));
    fleet->program = "builtin: matmul";
    ASSERT_GIVES(fleet, "fail");
    fleet->program = NULL;
    fleet->nodes[2].exit_code = 127;
    ASSERT_GIVES(fleet, "not-judged");
    fleet->nodes[2].exit_code = 3;
    ASSERT_GIVES(fleet, "fail: node n0; node n1; node n2");

    for (int count = 2; count <= 8; count += 6) {
        fleet = fleet_of(count);
        for (int n = 0; n < count; n++)
            fleet->nodes[n].team_exit_code = 1;
        ASSERT_GIVES(fleet, "not-judged");
    }
}

static void test_a_gate_that_all_miss_fails_once_and_hides_no_outlier(void)
{
    MadeUpFleet *fleet = fleet_of(4);
    fleet->alone = "min: 200";
    ASSERT_GIVES(fleet, "fail");
    fleet->nodes[0].loss = 0.5;
    ASSERT_GIVES(fleet, "fail: node n0");
    g_assert_nonnull(claim_of(fleet, CLAIM_BROKEN, "all 4 nodes that ran alone failed alike, as on n1"));
}

static void test_a_starved_node_is_not_judged(void)
{
    MadeUpFleet *fleet = fleet_of(6);
    fleet->nodes[1].starved = true;
    ASSERT_GIVES(fleet, "pass");
    fleet->nodes[1].loss = 0.5;
    ASSERT_GIVES(fleet, "not-judged");
    g_assert_nonnull(claim_of(fleet, CLAIM_UNPROVEN, "it was starved: other processes kept 32 CPUs busy"));
    fleet->alone = "min: 90";
    ASSERT_GIVES(fleet, "not-judged");
    fleet->nodes[1].exit_code = 1;
    ASSERT_GIVES(fleet, "fail: node n1");
}

static void test_a_retest_has_the_suspect_with_partners_and_the_fleets_figures(void)
{
    MadeUpFleet *fleet = fleet_of(64);
    fleet->nodes[7].nic_loss = 0.2;
    ASSERT_GIVES(fleet, "fail: node n7");
    const Suite *suite = retest_of(fleet);
    g_assert_cmpuint(g_strv_length((char **)suite_workload(suite, "alone")->nodes.names), ==, 1);
    g_assert_cmpuint(g_strv_length((char **)suite_workload(suite, "pairs")->nodes.names), ==, 4);
    ASSERT_RETEST_GIVES(fleet, "fail: node n7");
    g_assert_cmpstr(cleared(fleet), ==, "");
    fleet->nodes[7].nic_loss = 0;
    ASSERT_RETEST_GIVES(fleet, "pass");
    g_assert_nonnull(claim_of(fleet, CLAIM_HELD, "alone's rate is held to a baseline of 64"));
    g_assert_cmpuint(team_size(fleet, "racks"), ==, USUAL_RACK);
    g_assert_cmpuint(team_size(fleet, "all"), ==, 64);
    g_assert_cmpstr(cleared(fleet), ==, "n7");
}

static void test_a_retest_clears_only_the_nodes_that_pass_every_stage(void)
{
    MadeUpFleet *fleet = fleet_of(32);
    fleet->nodes[1].loss = fleet->nodes[2].nic_loss = fleet->nodes[3].loss = fleet->nodes[4].loss = 0.5;
    ASSERT_GIVES(fleet, "fail: node n1; node n2; node n3; node n4");
    fleet->nodes[1] = (MadeUpNode){ .cordoned = true };
    fleet->nodes[3].starved = true;
    ASSERT_RETEST_GIVES(fleet, "fail: node n2; node n4");
    g_assert_cmpstr(cleared(fleet), ==, "n1");

    /* n3 was no suspect of that retest, and is still owed one. n1 is now a partner that is out of service. */
    fleet->nodes[2] = fleet->nodes[3] = fleet->nodes[4] = (MadeUpNode){ .cordoned = true };
    const Suite *again = retest_of(fleet);
    fleet->whole_loss = 0.9;
    g_assert_true(g_str_has_prefix(run_suite(fleet, again), "fail: fabric all"));
    g_assert_cmpstr(cleared(fleet), ==, "");
    fleet->whole_loss = 0;
    g_assert_cmpstr(run_suite(fleet, again), ==, "pass");
    g_assert_cmpstr(cleared(fleet), ==, "n2 n4 n3");
    g_assert_cmpuint(team_size(fleet, "all"), ==, 31);
}

static void test_a_retest_through_another_engine_keeps_the_first_runs_figures_and_racks(void)
{
    MadeUpFleet *fleet = fleet_of(32);
    fleet->nodes[1].loss = 0.3;
    fleet->nodes[2].cpus = USUAL_CPUS / 2;
    fleet->nodes[3].model = "other";
    fleet->nodes[4].memory = 448e9;
    ASSERT_GIVES(fleet, "fail: node n1; node n2; node n3; node n4");
    fleet->bare = true;
    ASSERT_RETEST_GIVES(fleet, "fail: node n1; node n2; node n3; node n4");
    g_assert_nonnull(
        claim_of(fleet, CLAIM_BROKEN, "n2 has bare metal, 64 CPUs, where others have bare metal, 128"));
    memset(fleet->nodes, 0, sizeof fleet->nodes);
    ASSERT_RETEST_GIVES(fleet, "pass");
    g_assert_nonnull(claim_of(fleet, CLAIM_HELD, "alone's rate is held to a baseline"));
    g_assert_nonnull(claim_of(fleet, CLAIM_HELD, "pairs's rate is held to a baseline"));
    g_assert_cmpuint(team_size(fleet, "racks"), ==, USUAL_RACK);
    g_assert_cmpstr(cleared(fleet), ==, "n1 n2 n3 n4");
}

static void test_a_retest_keeps_the_gates_of_stages_that_were_never_reached(void)
{
    MadeUpFleet *fleet = fleet_of(2);
    fleet->pairs = "min: 400";
    fleet->whole = "min: 400";
    fleet->nodes[1] = (MadeUpNode){ .loss = 0.5, .nic_loss = 0.5 };
    ASSERT_GIVES(fleet, "fail: node n1");
    const Suite *retest = retest_of(fleet);
    fleet->nodes[1].loss = 0;
    g_assert_cmpstr(run_suite(fleet, retest), ==, "fail: pair n0 and n1");
    fleet->nodes[1].nic_loss = 0;
    fleet->whole_loss = 0.5;
    g_assert_cmpstr(run_suite(fleet, retest), ==, "fail: fabric all on n0 and n1");
    fleet->whole_loss = 0;
    g_assert_cmpstr(run_suite(fleet, retest), ==, "pass");
}

static void test_suspects_that_fail_a_retest_alike_are_still_suspects(void)
{
    MadeUpFleet *fleet = fleet_of(8);
    fleet->nodes[1].exit_code = fleet->nodes[2].exit_code = 1;
    ASSERT_GIVES(fleet, "fail: node n1; node n2");
    ASSERT_RETEST_GIVES(fleet, "fail: node n1; node n2");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    pool = pool_new();
    g_test_add_func("/fleet/a-healthy-fleet-passes-and-says-what-held-each-figure",
                    test_a_healthy_fleet_passes_and_says_what_held_each_figure);
    g_test_add_func("/fleet/a-figure-that-nothing-holds-is-unproven",
                    test_a_figure_that_nothing_holds_is_unproven);
    g_test_add_func("/fleet/twins-that-disagree-do-not-pass", test_twins_that_disagree_do_not_pass);
    g_test_add_func("/fleet/the-best-group-counts-though-it-is-the-smaller",
                    test_the_best_group_counts_though_it_is_the_smaller);
    g_test_add_func("/fleet/one-node-far-ahead-blames-none-and-passes-none",
                    test_one_node_far_ahead_blames_none_and_passes_none);
    g_test_add_func("/fleet/bad-adapters-are-named-though-they-spoil-every-far-pair",
                    test_bad_adapters_are_named_though_they_spoil_every_far_pair);
    g_test_add_func("/fleet/a-link-is-told-from-its-nodes", test_a_link_is_told_from_its_nodes);
    g_test_add_func("/fleet/all-pairs-find-any-link", test_all_pairs_find_any_link);
    g_test_add_func("/fleet/a-racks-uplink-is-told-from-its-nodes",
                    test_a_racks_uplink_is_told_from_its_nodes);
    g_test_add_func("/fleet/a-slow-spine-fails-unless-the-fleet-is-tiered",
                    test_a_slow_spine_fails_unless_the_fleet_is_tiered);
    g_test_add_func("/fleet/larger-teams-are-held-to-the-pairs-and-to-each-other",
                    test_larger_teams_are_held_to_the_pairs_and_to_each_other);
    g_test_add_func("/fleet/a-node-that-differs-from-its-delivery-is-a-suspect",
                    test_a_node_that_differs_from_its_delivery_is_a_suspect);
    g_test_add_func("/fleet/a-mixed-fleet-is-judged-by-model", test_a_mixed_fleet_is_judged_by_model);
    g_test_add_func("/fleet/a-dead-node-is-left-out-of-later-stages",
                    test_a_dead_node_is_left_out_of_later_stages);
    g_test_add_func("/fleet/a-node-whose-pairs-fail-outright-is-not-called-slow",
                    test_a_node_whose_pairs_fail_outright_is_not_called_slow);
    g_test_add_func("/fleet/nodes-that-all-fail-alike-are-no-suspects",
                    test_nodes_that_all_fail_alike_are_no_suspects);
    g_test_add_func("/fleet/a-gate-that-all-miss-fails-once-and-hides-no-outlier",
                    test_a_gate_that_all_miss_fails_once_and_hides_no_outlier);
    g_test_add_func("/fleet/a-starved-node-is-not-judged", test_a_starved_node_is_not_judged);
    g_test_add_func("/fleet/a-retest-has-the-suspect-with-partners-and-the-fleets-figures",
                    test_a_retest_has_the_suspect_with_partners_and_the_fleets_figures);
    g_test_add_func("/fleet/a-retest-clears-only-the-nodes-that-pass-every-stage",
                    test_a_retest_clears_only_the_nodes_that_pass_every_stage);
    g_test_add_func("/fleet/a-retest-through-another-engine-keeps-the-first-runs-figures-and-racks",
                    test_a_retest_through_another_engine_keeps_the_first_runs_figures_and_racks);
    g_test_add_func("/fleet/a-retest-keeps-the-gates-of-stages-that-were-never-reached",
                    test_a_retest_keeps_the_gates_of_stages_that_were_never_reached);
    g_test_add_func("/fleet/suspects-that-fail-a-retest-alike-are-still-suspects",
                    test_suspects_that_fail_a_retest_alike_are_still_suspects);
    int status = g_test_run();
    pool_free(pool);
    return status;
}
