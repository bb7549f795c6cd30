/* Which nodes a run accepts, by itself and with its retests. */
#include "fleet/chain.h"
#include "made-up-fleet.h"
#include "report/words.h"

static Pool *pool;

static MadeUpFleet *fleet_of(int count, int rack_size)
{
    MadeUpFleet *fleet = pool_alloc(pool, sizeof *fleet);
    *fleet = (MadeUpFleet){ count, rack_size, .alone = "min: 50", .pairs = "min: 300" };
    return fleet;
}

static const Result *run_suite(MadeUpFleet *fleet, const Suite *suite)
{
    static int runs;
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    simulate(fleet, suite, random, pool);
    RunHeader *header = (RunHeader *)&fleet->result->record->header;
    header->id = pool_printf(pool, "run%d", ++runs);
    header->start.started = runs;
    return fleet->result;
}

static const Result *run(MadeUpFleet *fleet)
{
    return run_suite(fleet, suite_of(fleet, pool));
}

/* The retest has VALUE, which is JSON, as the KEY of the object at PATH, as if an option had changed it. */
static const Result *retest_with(MadeUpFleet *fleet, const Result *earlier, const char *path, const char *key,
                                 const char *value)
{
    json_auto_t *tree = retest_suite_tree(earlier, "earlier", true);
    if (path)
        g_assert_cmpint(
            json_object_set_new(json_at(tree, path), key, json_loads(value, JSON_DECODE_ANY, NULL)), ==, 0);
    return run_suite(fleet, suite_from_tree(yaml_node_from_json(tree, "retest"), pool));
}

static const Result *retest(MadeUpFleet *fleet, const Result *earlier)
{
    return retest_with(fleet, earlier, NULL, NULL, NULL);
}

static void mend(MadeUpFleet *fleet)
{
    memset(fleet->nodes, 0, sizeof fleet->nodes);
}

static const char *describe(Page *page, Verdict verdict, const char *count, const GPtrArray *rulings)
{
    const char *text = pool_printf(pool, "%s: %s%s%s", verdict_name(verdict), count, rulings->len ? "; " : "",
                                   words_joined(page, rulings));
    g_free(page_end(page));
    return text;
}

static const char *opening(const Result *result)
{
    Page page = page_begin("", false);
    return describe(&page, result->verdict, words_acceptance(&page, result),
                    words_rulings(&page, result->acceptance, NULL));
}

#define TOGETHER(...) opening_of_chain((const Result *[]){ __VA_ARGS__, NULL })

static const char *opening_of_chain(const Result *const *results)
{
    GPtrArray *runs = pool_array(pool);
    for (; *results; results++) {
        ChainRun *each = pool_alloc(pool, sizeof *each);
        *each = (ChainRun){ *results, pool_printf(pool, "dir%u", runs->len + 1) };
        g_ptr_array_add(runs, each);
    }
    g_autoptr(Error) err = NULL;
    const Chain *chain = chain_judge(runs, pool, &err);
    if (!chain)
        return pool_text(pool, err->message);
    Page page = page_begin("", false);
    return describe(&page, chain->verdict, words_chain_acceptance(&page, chain),
                    words_rulings(&page, chain->acceptance, NULL));
}

#define ASSERT_STARTS(text, start)                                                                           \
    g_assert_cmpstr(pool_printf(pool, "%.*s", (int)strlen(start), text), ==, start)

static void test_bad_nodes_do_not_hold_back_the_rest(void)
{
    MadeUpFleet *fleet = fleet_of(64, 0);
    g_assert_cmpstr(opening(run(fleet)), ==, "pass: 64 of 64 nodes accepted");
    fleet->nodes[3].loss = fleet->nodes[20].nic_loss = 0.5;
    fleet->nodes[40].exit_code = 127;
    const Result *first = run(fleet);
    ASSERT_STARTS(opening(first),
                  "fail: 61 of 64 nodes accepted; 2 faulty: n3, n20; 1 not judged (n40): alone: its set-up");

    mend(fleet);
    fleet->nodes[20].nic_loss = 0.5;
    const Result *second = retest(fleet, first);
    g_assert_cmpstr(opening(second), ==, "fail: 2 of 3 retested nodes accepted; 1 faulty: n20");
    g_assert_cmpuint(second->cleared->len, ==, 1); /* n40 was never taken out of service */
    g_assert_cmpstr(TOGETHER(second, first), ==,
                    "fail: 63 of 64 nodes accepted, 2 after a retest; 1 faulty: n20");

    mend(fleet);
    const Result *third = retest(fleet, second);
    g_assert_cmpstr(TOGETHER(third, first, second), ==, "pass: 64 of 64 nodes accepted, 3 after a retest");
    ASSERT_STARTS(TOGETHER(first, third), "dir2 follows the run");
    g_assert_cmpstr(TOGETHER(first, first), ==, "dir1 and dir2 are the same run");
    g_assert_cmpstr(TOGETHER(first, run(fleet)), ==, "neither dir1 nor dir2 is a retest");
}

static void test_a_stage_that_was_never_reached_is_owed(void)
{
    MadeUpFleet *fleet = fleet_of(2, 0);
    fleet->nodes[1].loss = 0.6;
    const Result *first = run(fleet);
    g_assert_cmpstr(opening(first), ==,
                    "fail: 0 of 2 nodes accepted; 1 faulty: n1; 1 not judged (n0): it has yet to pass pairs, "
                    "racks and all");
    mend(fleet);
    g_assert_cmpstr(TOGETHER(first, retest(fleet, first)), ==,
                    "pass: 2 of 2 nodes accepted, 2 after a retest");
}

static void test_what_is_unproven_of_the_run_accepts_no_node(void)
{
    MadeUpFleet *fleet = fleet_of(4, 0);
    fleet->nodes[1].loss = 0.6;
    Record *record = (Record *)run(fleet)->record;
    mend(fleet);
    record->ended = 0;
    g_autoptr(Result) unfinished = result_from_record(record);
    g_assert_cmpstr(
        opening(unfinished), ==,
        "fail: 0 of 4 nodes accepted; 1 faulty: n1; 3 not judged (n0, n2, n3): the run is unfinished");
    ASSERT_STARTS(TOGETHER(unfinished, retest(fleet, unfinished)), "not-judged: 0 of 4");

    record->ended = 1;
    record->header.partial = true;
    record->header.left_out = "burn";
    g_autoptr(Result) partial = result_from_record(record);
    const Result *second = retest(fleet, partial);
    g_assert_cmpstr(
        opening(second), ==,
        "pass: 0 of 1 retested node accepted; 1 not judged (n1): in the first run, --only left out burn");
    g_assert_cmpuint(acceptance_count(partial->acceptance, NODE_ACCEPTED), ==, 0);
    g_assert_nonnull(strstr(TOGETHER(partial, second), ": 0 of 4 nodes accepted"));
}

static void test_a_fleet_that_fails_throughout_has_no_accepted_node(void)
{
    MadeUpFleet *fleet = fleet_of(3, 0);
    fleet->alone = "min: 200";
    ASSERT_STARTS(opening(run(fleet)),
                  "fail: 0 of 3 nodes accepted; 3 held back (n0, n1, n2): alone: all 3 nodes");
    g_assert_false(retest_has_nodes(fleet->result));
}

static void test_a_link_is_cleared_only_when_its_ends_have_met(void)
{
    MadeUpFleet *fleet = fleet_of(8, 0);
    fleet->settings = "all_pairs: true";
    fleet->racks = fleet->whole = "min: 1";
    fleet->nodes[1] = (MadeUpNode){ .link_to = 6, .link_loss = 0.5 };
    const Result *first = run(fleet);
    g_assert_cmpstr(
        opening(first), ==,
        "fail: 6 of 8 nodes accepted; 2 held back (n1, n5): the link between n1 and n5 is a suspect");

    fleet->nodes[5].starved = true;
    fleet->nodes[5].loss = 0.6;
    const Result *second = retest(fleet, first);
    ASSERT_STARTS(TOGETHER(first, second), "fail: 6 of 8 nodes accepted; 2 held back (n1, n5)");
    fleet->nodes[5] = (MadeUpNode){ 0 };
    ASSERT_STARTS(TOGETHER(first, second, retest(fleet, second)), "fail: 6 of 8");
    mend(fleet);
    g_assert_cmpstr(TOGETHER(first, second, retest(fleet, second)), ==,
                    "pass: 8 of 8 nodes accepted, 2 after a retest");
}

static void test_a_rack_or_the_fabric_holds_back_its_nodes(void)
{
    MadeUpFleet *fleet = fleet_of(16, 4);
    fleet->switch_loss[1] = 0.5;
    const Result *first = run(fleet);
    g_assert_cmpstr(opening(first), ==,
                    "fail: 12 of 16 nodes accepted; 4 held back (n4, n5, n6, n7): the rack r1 is a suspect");
    fleet->switch_loss[1] = 0;
    g_assert_cmpstr(TOGETHER(first, retest(fleet, first)), ==,
                    "pass: 16 of 16 nodes accepted, 4 after a retest");

    /* The mended nodes come back to a fabric that has gone bad, and that counts against their partners too.
     */
    fleet->whole_loss = 0.9;
    const Result *second = retest(fleet, first);
    ASSERT_STARTS(TOGETHER(first, second), "fail: 0 of 16 nodes accepted; 16 held back");
    fleet->whole_loss = 0;
    ASSERT_STARTS(TOGETHER(first, second,
                           retest_with(fleet, second, "workloads.all", "nodes",
                                       "{\"names\": [\"n0\", \"n1\", \"n2\"]}")),
                  "fail: 0 of 16");
    g_assert_cmpstr(TOGETHER(first, second, retest(fleet, second)), ==,
                    "pass: 16 of 16 nodes accepted, 16 after a retest");
}

static void test_an_easier_retest_proves_nothing(void)
{
    MadeUpFleet *fleet = fleet_of(4, 0);
    fleet->alone = "min: 99";
    fleet->nodes[2].loss = 0.05;
    const Result *first = run(fleet),
                 *easier = retest_with(fleet, first, "workloads.alone.metrics.rate", "min", "10");
    g_assert_cmpstr(opening(easier), ==, "pass: 1 of 1 retested node accepted");
    g_assert_cmpstr(TOGETHER(first, easier), ==, "fail: 3 of 4 nodes accepted; 1 faulty: n2");
    mend(fleet);
    g_assert_cmpstr(TOGETHER(first, retest_with(fleet, first, "workloads.alone", "command", "\"true\"")), ==,
                    "fail: 3 of 4 nodes accepted; 1 faulty: n2");
}

static void test_a_fault_that_comes_back_takes_the_acceptance_away(void)
{
    MadeUpFleet *fleet = fleet_of(4, 0);
    fleet->nodes[2].loss = 0.6;
    const Result *first = run(fleet);
    mend(fleet);
    const Result *good = retest(fleet, first);
    fleet->nodes[2].loss = 0.6;
    g_assert_cmpstr(TOGETHER(retest(fleet, first), good, first), ==,
                    "fail: 3 of 4 nodes accepted; 1 faulty: n2");
}

static void test_a_node_that_stays_out_of_reach_is_not_judged(void)
{
    MadeUpFleet *fleet = fleet_of(5, 0);
    fleet->nodes[4].exit_code = 127;
    const Result *first = run(fleet);
    g_assert_true(retest_has_nodes(first));
    ASSERT_STARTS(TOGETHER(first, retest(fleet, first)),
                  "not-judged: 4 of 5 nodes accepted; 1 not judged (n4)");
    mend(fleet);
    g_assert_cmpstr(TOGETHER(first, retest(fleet, first)), ==,
                    "pass: 5 of 5 nodes accepted, 1 after a retest");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    pool = pool_new();
    g_test_add_func("/chain/bad-nodes-do-not-hold-back-the-rest", test_bad_nodes_do_not_hold_back_the_rest);
    g_test_add_func("/chain/a-stage-that-was-never-reached-is-owed",
                    test_a_stage_that_was_never_reached_is_owed);
    g_test_add_func("/chain/what-is-unproven-of-the-run-accepts-no-node",
                    test_what_is_unproven_of_the_run_accepts_no_node);
    g_test_add_func("/chain/a-fleet-that-fails-throughout-has-no-accepted-node",
                    test_a_fleet_that_fails_throughout_has_no_accepted_node);
    g_test_add_func("/chain/a-link-is-cleared-only-when-its-ends-have-met",
                    test_a_link_is_cleared_only_when_its_ends_have_met);
    g_test_add_func("/chain/a-rack-or-the-fabric-holds-back-its-nodes",
                    test_a_rack_or_the_fabric_holds_back_its_nodes);
    g_test_add_func("/chain/an-easier-retest-proves-nothing", test_an_easier_retest_proves_nothing);
    g_test_add_func("/chain/a-fault-that-comes-back-takes-the-acceptance-away",
                    test_a_fault_that_comes_back_takes_the_acceptance_away);
    g_test_add_func("/chain/a-node-that-stays-out-of-reach-is-not-judged",
                    test_a_node_that_stays_out_of_reach_is_not_judged);
    int status = g_test_run();
    pool_free(pool);
    return status;
}
