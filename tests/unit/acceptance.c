/* The shipped acceptance suite, with its floors, on made-up measurements of H100 servers. tests/drill runs it
 * with the real workloads. */
#include "fleet/chain.h"
#include "fleet/like.h"
#include "fleet/suspect-details.h"
#include "made-up-fleet.h"
#include "model/checkup.h"
#include "report/report.h"

#include <glib/gstdio.h>

#define H100 "NVIDIA H100 80GB HBM3"
enum { PARTS = 8, EVERY = -1, SECOND_RACK = -2 };

/* What a healthy server measures. These are written apart from the table, so that a slip in that shows. */
static const struct {
    const char *workload, *metric, *figure;
    double value, link;
    const char *part; /* the format of the names of its parts, or NULL */
} healthy[] = {
    { "matmul", "fp64", NULL, 53000 },
    { "matmul", "fp32", NULL, 50000 },
    { "memory", "triad", NULL, 3050 },
    { "patterns", "coverage", NULL, 97 },
    { "burn", "bf16", NULL, 640000 },
    { "host", "fp64", NULL, 3000 },
    { "copies", "to_device", "host_link", 54, 63, "slot %d" },
    { "copies", "from_device", "host_link", 52, 63, "slot %d" },
    { "copies", "gpu_to_gpu", "gpu_link", 385, 0, "path %d" },
    { "nvlink", "busbw", "all_reduce", 470 },
    { "nics", "write_bw", "rdma", 385, 400, "mlx5_%d" },
    { "nics", "write_latency", "latency_infiniband", 1.5, 0, "mlx5_%d" },
    { "rails", "write_bw", "rdma", 390, 400, "mlx5_%d" },
    { "rails", "write_latency", "latency_infiniband", 2.6, 0, "mlx5_%d" },
    { "pairs", "busbw", "network", 355, 400 },
    { "pairs", "latency", NULL, 40 },
    { "racks", "busbw", "network", 350, 400 },
    { "racks", "latency", NULL, 60 },
    { "all", "busbw", "network", 340, 400 },
    { "all", "latency", NULL, 70 },
};

typedef struct {
    int count, rack_size;
    const char *device; /* or NULL for the H100 */
    Overrides overrides;
    /* One fault, in one part of one node. Either may be EVERY. */
    const char *workload, *metric;
    int node, part;
    double factor;
    const char *throttle;
    double watts;
    bool unwatched;       /* the sampler sees another GPU in place of the one that is hit */
    bool storage;         /* the last two NICs of each node have half the rate, and no fault */
    double spine;         /* the factor on all that crosses the racks, or 0 */
    int gpus, rdma_ports; /* that each node's snapshot shows; with no GPUs there are no snapshots */
    const Result *result;
} Cluster;

static Pool *pool;

static bool is_hit(const Cluster *cluster, const Case *bench_case, int part)
{
    bool has_node = false;
    EACH(const Node, node, bench_case->team)
        has_node |= cluster->node == EVERY || cluster->node == number_of(node) ||
                    (cluster->node == SECOND_RACK && text_is(node->group, "r1"));
    return has_node && text_is(cluster->workload, bench_case->workload->name) &&
           (cluster->part == EVERY || cluster->part == part);
}

static bool is_for_storage(const Cluster *cluster, size_t row, int part)
{
    return cluster->storage && text_is(healthy[row].metric, "write_bw") && part >= PARTS - 2;
}

static double value_of(const Cluster *cluster, const Case *bench_case, size_t row, int part)
{
    bool hit = is_hit(cluster, bench_case, part) && text_is(cluster->metric, healthy[row].metric);
    if (is_for_storage(cluster, row, part))
        return healthy[row].value / 2;
    if (cluster->spine && healthy[row].link && team_crosses_racks(bench_case->team))
        return healthy[row].value * cluster->spine;
    return healthy[row].value * (hit ? cluster->factor : 1) * (1 + 0.004 * ((bench_case->index + part) % 5));
}

static json_t *telemetry_of(const Cluster *cluster, const Case *bench_case, int copy, const char *uuid)
{
    bool hit = is_hit(cluster, bench_case, copy);
    return json_pack("{si s[{ss ss sf s[s*]}]}", "seconds", 10, "gpus", "uuid",
                     hit && cluster->unwatched ? "GPU-other" : uuid, "use", "busy", "watts_most",
                     hit && cluster->watts ? cluster->watts : 690, "throttle_reasons",
                     hit ? cluster->throttle : NULL);
}

static json_t *transports_of(const Case *bench_case)
{
    if (bench_case->team->len < 2 || !text_is(bench_case->workload->builtin, "collective"))
        return NULL;
    json_t *all = json_array();
    EACH(const Node, node, bench_case->team)
        json_array_append_new(
            all, json_pack("{ss ss ss}", "host", node->name, "network", "IB", "gpudirect", "on"));
    return all;
}

static json_t *attempt_of(const Cluster *cluster, const Case *bench_case, int copy, bool each_gpu)
{
    json_t *metrics = json_object(), *parts = json_object(), *expect = json_object();
    for (size_t row = 0; row < G_N_ELEMENTS(healthy); row++) {
        const char *name = healthy[row].metric;
        if (!text_is(healthy[row].workload, bench_case->workload->name))
            continue;
        double worst = value_of(cluster, bench_case, row, copy);
        if (healthy[row].part)
            json_object_set_new(parts, name, json_array());
        for (int part = 0; healthy[row].part && part < PARTS; part++) {
            double value = value_of(cluster, bench_case, row, part);
            worst = strstr(name, "latency") ? fmax(worst, value) : fmin(worst, value);
            json_array_append_new(json_object_get(parts, name),
                                  json_pack("{so sf so*}", "name", json_sprintf(healthy[row].part, part),
                                            "value", value, "link",
                                            is_for_storage(cluster, row, part) ? json_real(200) : NULL));
        }
        json_object_set_new(metrics, name, json_real(worst));
        if (healthy[row].figure)
            json_object_set_new(
                expect, name, json_pack("{ss sf}", "figure", healthy[row].figure, "link", healthy[row].link));
    }
    const char *device = needs_gpu(&bench_case->needs) ? cluster->device ?: H100 : NULL,
               *uuid = pool_printf(pool, "GPU-%s-%d", bench_case->node.name, copy);
    return json_pack("{ss si si so s{ss* so* so* s{ss* so so}}}", "outcome", "ok", "exit_code", 0, "copy",
                     copy, "metrics", metrics, "notes", "gpu_uuid", each_gpu ? uuid : NULL, "telemetry",
                     each_gpu ? telemetry_of(cluster, bench_case, copy, uuid) : NULL, "transport",
                     transports_of(bench_case), "breakdown", "device", device, "parts", parts, "expect",
                     expect);
}

static void run_case(const Cluster *cluster, Record *record, const Case *bench_case)
{
    bool each_gpu = bench_case->needs.each_gpu && !workload_has_ranks(bench_case->workload);
    json_t *attempts = json_array();
    for (int copy = 0; copy < (each_gpu ? PARTS : 1); copy++)
        json_array_append_new(attempts, attempt_of(cluster, bench_case, copy, each_gpu));
    int step = (int)record->steps->len;
    apply(record, json_pack("{ss si si}", "event", "start", "step", step, "case", bench_case->index));
    apply(record, json_pack("{ss si so}", "event", "step", "step", step, "attempts", attempts));
}

static const Suite *acceptance(Cluster *cluster)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) root = suite_builtin_tree("acceptance", problems);
    cluster->overrides.level = cluster->overrides.level ?: "quick";
    Suite *suite = suite_from_node(root, "/", &cluster->overrides, problems);
    g_assert_nonnull(suite);
    return pool_keep(pool, suite, (GDestroyNotify)suite_free);
}

static Record *plan_cluster(const Cluster *cluster, const Suite *suite)
{
    MadeUpFleet *fleet = pool_alloc(pool, sizeof *fleet);
    fleet->count = cluster->count;
    fleet->rack_size = cluster->rack_size ?: 4;
    fleet->gpus = PARTS;
    return plan(fleet, suite, pool);
}

static Checkup *health_of(const Cluster *cluster)
{
    Checkup *health = pool_keep(pool, checkup_new(), (GDestroyNotify)checkup_free);
    for (int n = 0; n < cluster->count; n++) {
        Node *node = node_new(pool, pool_printf(pool, "n%d", n));
        node->gpus.present = node->gpus.usable = cluster->gpus;
        node->rdma_ports = cluster->rdma_ports;
        checkup_add_node(health, node);
    }
    checkup_finish(health);
    return health;
}

/* Returns its verdict, its suspects, and the parts that fall short: "fail: node n3 (mlx5_2)". */
static const char *run_suite(Cluster *cluster, const Suite *suite)
{
    Record *record = plan_cluster(cluster, suite);
    record->health = cluster->gpus ? health_of(cluster) : NULL;
    guint done = 0;
    do {
        for (; done < record->cases->len; done++)
            run_case(cluster, record, record->cases->pdata[done]);
        apply(record, json_pack("{ss so}", "event", "round", "cases", stages_next(record, NULL)));
    } while (done < record->cases->len);
    apply(record, json_pack("{ss si}", "event", "end", "ended", 1));
    cluster->result = pool_keep(pool, result_from_record(record), (GDestroyNotify)result_free);
    g_autoptr(GString) text = g_string_new(verdict_name(cluster->result->verdict));
    EACH(const Suspect, suspect, cluster->result->suspects) {
        g_string_append_printf(text, "%s %s %s", suspect_index ? ";" : ":", suspect_kind_name(suspect->kind),
                               suspect->name);
        const CaseResult *first = suspect->evidence->len ? suspect->evidence->pdata[0] : NULL;
        EACH(const MetricResult, metric, first ? first->metrics : NULL)
            EACH(const PartSeries, part, metric->parts)
                if (part->shortfall)
                    g_string_append_printf(text, " (%s)", part->name);
    }
    return pool_text(pool, text->str);
}

#define ASSERT_GIVES(cluster, answer) g_assert_cmpstr(run_suite(cluster, acceptance(cluster)), ==, answer)

static bool says(const Cluster *cluster, ClaimState state, const char *words)
{
    EACH(const Claim, claim, cluster->result->all_claims)
        if (claim->state == state && strstr(claim->text, words))
            return true;
    return false;
}

static int cases_of(const Cluster *cluster, const char *workload)
{
    int count = 0;
    EACH(const Case, bench_case, cluster->result->record->cases)
        count += text_is(bench_case->workload->name, workload);
    return count;
}

static void test_a_healthy_fleet_of_any_size_needs_no_number(void)
{
    for (int count = 1; count <= 9; count++) {
        Cluster cluster = { count };
        ASSERT_GIVES(&cluster, "pass");
        g_assert_true(says(&cluster, CLAIM_HELD, "matmul's fp64 is held to the floor of the H100 SXM"));
        g_assert_true(says(&cluster, CLAIM_HELD, "nics's write_bw is held to the floor of a link of 400"));
        g_assert_cmpint(says(&cluster, CLAIM_NOT_COVERED, "the network, since there is only one node"), ==,
                        count == 1);
        g_assert_false(says(&cluster, CLAIM_NOT_COVERED, "was not run"));
    }
}

static void test_a_stage_that_repeats_another_is_left_out_unless_it_has_a_gate(void)
{
    Cluster two = { 2 }, rack = { 4 }, racks = { 8 };
    ASSERT_GIVES(&two, "pass");
    g_assert_cmpint(cases_of(&two, "pairs"), ==, 1);
    g_assert_cmpint(cases_of(&two, "racks") + cases_of(&two, "all"), ==, 0);
    ASSERT_GIVES(&rack, "pass");
    g_assert_cmpint(cases_of(&rack, "racks"), ==, 1);
    g_assert_cmpint(cases_of(&rack, "all"), ==, 0);
    ASSERT_GIVES(&racks, "pass");
    g_assert_cmpint(cases_of(&racks, "racks"), ==, 2);
    g_assert_cmpint(cases_of(&racks, "all"), ==, 1);

    g_autoptr(GPtrArray) gates = words_new();
    words_add(gates, "all.busbw=390", NULL);
    rack.overrides.min = gates;
    ASSERT_GIVES(&rack, "fail: fabric all on n0 and 3 more");
    Cluster one = { 1, .overrides.min = gates };
    ASSERT_GIVES(&one, "not-judged");
    g_assert_true(says(&one, CLAIM_UNPROVEN, "all has a gate, and was not run"));
}

static void test_a_fleet_at_half_speed_throughout_fails(void)
{
    for (size_t row = 0; row < G_N_ELEMENTS(healthy); row++) {
        bool time = strstr(healthy[row].metric, "latency");
        /* Nothing says how fast these should be. */
        if (text_is(healthy[row].workload, "host") || (text_is(healthy[row].workload, "pairs") && time))
            continue;
        Cluster cluster = {
            8, .workload = healthy[row].workload, .metric = healthy[row].metric, EVERY, EVERY, time ? 10 : 0.5
        };
        const char *answer = run_suite(&cluster, acceptance(&cluster));
        g_test_message("%s.%s: %s", cluster.workload, cluster.metric, answer);
        g_assert_true(g_str_has_prefix(answer, "fail"));
        g_assert_null(strstr(answer, "node n"));
    }
}

static void test_a_part_above_its_floor_is_named_by_those_beside_it(void)
{
    Cluster one = { 1, .workload = "matmul", .metric = "fp32", 0, 5, 0.72 };
    ASSERT_GIVES(&one, "fail: node n0 (GPU-n0-5)");
    Cluster each = { 3, .workload = "nics", .metric = "write_bw", EVERY, 2, 0.7 };
    ASSERT_GIVES(&each, "fail: node n0 (mlx5_2); node n1 (mlx5_2); node n2 (mlx5_2)");
    each.factor = 0.3;
    ASSERT_GIVES(&each, "fail: node n0 (mlx5_2); node n1 (mlx5_2); node n2 (mlx5_2)");
    each.factor = 0.9;
    ASSERT_GIVES(&each, "pass");
}

static void test_a_slow_rail_is_put_down_to_its_node(void)
{
    for (int count = 3; count <= 9; count++) {
        Cluster slow = { count, .workload = "rails", .metric = "write_bw", 1, 6, 0.5 };
        ASSERT_GIVES(&slow, "fail: node n1 (mlx5_6)");
        Cluster late = { count, .workload = "rails", .metric = "write_latency", 2, 3, 3 };
        ASSERT_GIVES(&late, "fail: node n2 (mlx5_3)");
    }
}

static void test_a_slow_rack_does_not_hold_back_the_other(void)
{
    Cluster cluster = { 8, .workload = "rails", .metric = "write_bw", SECOND_RACK, EVERY, 0.4 };
    g_assert_true(g_str_has_prefix(run_suite(&cluster, acceptance(&cluster)), "fail: rack r1 ("));
    g_assert_cmpuint(cluster.result->suspects->len, ==, 1);
    g_assert_false(says(&cluster, CLAIM_BROKEN, "failed alike"));
}

static void test_a_gpu_must_reach_its_power_with_no_slowdown(void)
{
    Cluster weak = { 2, .workload = "burn", .node = 1, .part = 4, .watts = 350 };
    ASSERT_GIVES(&weak, "fail: node n1 (GPU-n1-4)");
    g_assert_true(says(&weak, CLAIM_BROKEN, "drew at most 350 W"));
    Cluster hot = { 2, .workload = "burn", .node = 0, .part = 7, .throttle = "software_thermal" };
    ASSERT_GIVES(&hot, "fail: node n0 (GPU-n0-7)");
    hot.workload = "memory";
    ASSERT_GIVES(&hot, "pass");
    hot.throttle = "power_brake";
    ASSERT_GIVES(&hot, "fail: node n0 (GPU-n0-7)");
    hot.workload = "burn";
    hot.throttle = "power_cap";
    ASSERT_GIVES(&hot, "pass");
    Cluster unseen = { 1, .workload = "burn", .part = 2, .unwatched = true };
    ASSERT_GIVES(&unseen, "not-judged");
    g_assert_true(says(&unseen, CLAIM_UNPROVEN, "could not be read"));
}

static void test_a_saved_run_holds_a_gpu_that_is_not_in_the_table(void)
{
    Cluster alone = { 1, .device = "Novel 9000" }, fleet = { 8, .device = alone.device };
    ASSERT_GIVES(&alone, "not-judged");
    g_assert_true(says(&alone, CLAIM_NOT_COVERED, "what the Novel 9000 should do"));
    ASSERT_GIVES(&fleet, "pass");

    g_autofree char *text = report_hardware(fleet.result, "run"), *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    alone.overrides.hardware = path;
    ASSERT_GIVES(&alone, "pass");
    Cluster slow = {
        1,   .device = alone.device, .overrides.hardware = path, .workload = "memory", "triad", EVERY, EVERY,
        0.75
    };
    g_assert_true(g_str_has_prefix(run_suite(&slow, acceptance(&slow)), "fail: node n0"));
    g_unlink(path);
}

static void test_a_retest_without_partners_clears_nobody(void)
{
    Cluster cluster = { 4, .workload = "pairs", .metric = "busbw", 0, EVERY, 0.4 };
    ASSERT_GIVES(&cluster, "fail: node n0");
    json_auto_t *tree = retest_suite_tree(cluster.result, "first", true);
    const Suite *retest = suite_from_tree(yaml_node_from_json(tree, "retest"), pool);
    Cluster accepted_on_retest = { 4 }, deserted = { 1 };
    g_assert_cmpstr(run_suite(&accepted_on_retest, retest), ==, "pass");
    g_assert_cmpuint(accepted_on_retest.result->cleared->len, ==, 1);
    run_suite(&deserted, retest);
    g_assert_cmpuint(deserted.result->cleared->len, ==, 0);
}

static double minutes(int count, const char *level)
{
    Cluster cluster = { count, 16, .overrides.level = level };
    const Record *record = plan_cluster(&cluster, acceptance(&cluster));
    return (plan_estimate(record).seconds + stages_estimate(record).seconds) / 60;
}

static void test_a_level_takes_its_time_whatever_the_size(void)
{
    for (int count = 32; count <= MOST_NODES; count *= 32) {
        g_assert_cmpfloat(fabs(minutes(count, "quick") - 2), <, 0.5);
        g_assert_cmpfloat(fabs(minutes(count, "standard") - 15), <, 2);
    }
}

static void test_each_shipped_floor_is_loose_and_catches_half_speed(void)
{
    const HardwareTable *table = &acceptance(&(Cluster){ 0 })->shipped_hardware;
    EACH(const HardwareModel, model, table->models) {
        g_assert_nonnull(model->source);
        EACH(const HardwareFigure, figure, model->figures) {
            double share = figure->floor ? figure->floor / figure->expected : USUAL_FLOOR;
            g_test_message("%s %s", model->name, figure->name);
            /* That one stands in for a link whose own rate is not known. */
            g_assert_true(share < 0.75 && (share > 0.5 || text_is(figure->name, "host_link")));
            g_assert_true(!figure->peak || figure->expected < figure->peak);
        }
    }
    EACH(const HardwareFigure, share, table->shares)
        g_assert_true(share->floor > share->expected / 2 && share->floor < 0.75 * share->expected);
}

static double floor_of(const char *device, int units, const char *figure, double link)
{
    const Suite *suite = acceptance(&(Cluster){ 0 });
    Expectation found =
        hardware_expect(&suite->hardware, &suite->shipped_hardware,
                        &(HardwareQuery){ "w", "m", NULL, false, figure, device, units, link });
    return found.basis ? round(found.limit) : 0;
}

static void test_only_the_very_model_gets_its_floor(void)
{
    g_assert_cmpfloat(floor_of("nvidia h200", 132, "triad", NAN), ==, 2622);
    g_assert_cmpfloat(floor_of("NVIDIA H200 NVL", 132, "triad", NAN), ==, 0);
    g_assert_cmpfloat(floor_of(H100 " MIG 1g.10gb", 16, "triad", NAN), ==, 0);
    g_assert_cmpfloat(floor_of("NVIDIA A10G", 80, "triad", NAN), ==, 0);
    g_assert_cmpfloat(floor_of("gfx942:sramecc+:xnack-", 304, "triad", NAN), ==, 2340);
    g_assert_cmpfloat(floor_of("gfx942:sramecc+:xnack-", 38, "triad", NAN), ==, 0);
    g_assert_cmpfloat(floor_of("NVIDIA L4", 58, "fp32_own", NAN), ==, 0);

    g_assert_cmpfloat(floor_of(H100, 132, "host_link", 31.5), ==, 15);
    g_assert_cmpfloat(floor_of(H100, 132, "host_link", NAN), ==, 14);
    g_assert_cmpfloat(floor_of("NVIDIA GH200 480GB", 132, "host_link", 2), ==, 100);
    g_assert_cmpfloat(floor_of("NVIDIA A100-SXM4-80GB", 108, "network", 400), ==, 123);
    g_assert_cmpfloat(floor_of("NVIDIA L40S", 142, "network", 100), ==, 0);
}

/* OPTIONS are the words of --only and --nodes, or NULL. */
static const Suite *retest_of(const Result *result, const GPtrArray *options)
{
    Overrides overrides = { 0 };
    for (guint i = 0; i < array_length(options); i += 2)
        if (text_is(options->pdata[i], "--only"))
            g_ptr_array_add(overrides.only = pool_array(pool), options->pdata[i + 1]);
        else
            overrides.nodes.names =
                pool_keep(pool, g_strsplit(options->pdata[i + 1], ",", -1), (GDestroyNotify)g_strfreev);
    json_auto_t *tree = retest_suite_tree(result, "first", true);
    g_autoptr(YamlNode) root = yaml_node_from_json(tree, "retest");
    g_autoptr(Problems) problems = problems_new();
    Suite *suite = suite_from_node(root, "/", &overrides, problems);
    g_assert_nonnull(suite);
    return pool_keep(pool, suite, (GDestroyNotify)suite_free);
}

static void test_each_fault_is_reproduced_by_its_command_and_cleared_once_mended(void)
{
    for (size_t row = 0; row < G_N_ELEMENTS(healthy); row++) {
        bool by_gpu = g_strv_contains(WORDS("matmul", "memory", "patterns", "burn"), healthy[row].workload);
        const char *part = by_gpu              ? "GPU-n4-3"
                           : healthy[row].part ? pool_printf(pool, healthy[row].part, 3)
                                               : NULL;
        Cluster cluster = { 9,
                            3,
                            .workload = healthy[row].workload,
                            healthy[row].metric,
                            4,
                            part ? 3 : EVERY,
                            strstr(healthy[row].metric, "latency") ? 30 : 0.3 };
        g_test_message("%s %s", cluster.workload, cluster.metric);
        run_suite(&cluster, acceptance(&cluster));
        Result *first = (Result *)cluster.result;
        suspect_details_fill(first, NULL, NULL);
        g_assert_cmpuint(first->suspects->len, ==, 1);
        const Suspect *suspect = first->suspects->pdata[0];
        g_assert_cmpuint(suspect->figures->len, >, 0);
        g_assert_cmpuint(suspect->parts->len, ==, part != NULL);
        EACH(const SuspectPart, blamed, suspect->parts)
            g_assert_cmpstr(blamed->part->name, ==, part);
        const Suite *repeat = retest_of(first, suspect->repeat);
        run_suite(&cluster, repeat);
        g_assert_cmpint(cluster.result->verdict, ==, VERDICT_FAIL);

        cluster.factor = 1;
        g_assert_cmpstr(run_suite(&cluster, repeat), ==, "pass");
        g_assert_cmpstr(run_suite(&cluster, retest_of(first, NULL)), ==, "pass");
        ((Record *)cluster.result->record)->header.id = "retest";
        g_autoptr(GPtrArray) runs = g_ptr_array_new();
        ChainRun both[] = { { first, "first" }, { cluster.result, "second" } };
        g_ptr_array_add(runs, &both[0]);
        g_ptr_array_add(runs, &both[1]);
        const Chain *chain = chain_judge(runs, pool, NULL);
        g_assert_cmpuint(acceptance_count(chain->acceptance, NODE_ACCEPTED), ==, 9);
        g_assert_cmpint(chain->verdict, ==, VERDICT_PASS);
    }
}

static void test_a_slow_spine_is_found_at_the_quickest_level(void)
{
    for (int count = 3; count <= 9; count++)
        for (int rack_size = 2; rack_size < count; rack_size++) {
            Cluster cluster = { count, rack_size, .spine = 0.7 };
            const char *answer = run_suite(&cluster, acceptance(&cluster));
            g_test_message("%d nodes in racks of %d: %s", count, rack_size, answer);
            g_assert_true(g_str_has_prefix(answer, "fail"));
        }
}

static void test_slow_nics_cannot_hide_above_those_of_a_slower_kind(void)
{
    Cluster cluster = { 4, .workload = "nics", .metric = "write_bw", 2, EVERY, 1, .storage = true };
    ASSERT_GIVES(&cluster, "pass");
    cluster.factor = 0.7;
    const char *found = "fail: node n2 (mlx5_0) (mlx5_1) (mlx5_2) (mlx5_3) (mlx5_4) (mlx5_5)";
    ASSERT_GIVES(&cluster, found);
    suspect_details_fill((Result *)cluster.result, NULL, NULL);
    const SuspectFigure *figure = ((Suspect *)cluster.result->suspects->pdata[0])->figures->pdata[0];
    g_assert_cmpuint(figure->peers->len, ==, 3);
    g_assert_cmpfloat(g_array_index(figure->peers, PeerFigure, 0).value, >, 380);
    const Suite *retest = retest_of(cluster.result, NULL);
    g_assert_cmpstr(run_suite(&cluster, retest), ==, found);
    cluster.factor = 1;
    g_assert_cmpstr(run_suite(&cluster, retest), ==, "pass");
}

static void test_a_node_is_not_accepted_on_some_of_its_gpus(void)
{
    Cluster cluster = { 2, .gpus = PARTS, .rdma_ports = PARTS };
    ASSERT_GIVES(&cluster, "pass");
    cluster.gpus = 2 * PARTS;
    ASSERT_GIVES(&cluster, "not-judged");
    g_assert_cmpstr(acceptance_find(cluster.result->acceptance, "n1")->why, ==,
                    "it has 16 GPUs, of which the run was given only 8");
    /* The rest may have been tested as slices. */
    const Record *record = cluster.result->record;
    ((GpuOffer *)node_offer(&((Case *)record->cases->pdata[0])->node))->sliced = true;
    g_autoptr(Result) sliced = result_from_record(record);
    g_assert_cmpint(acceptance_find(sliced->acceptance, "n0")->status, ==, NODE_ACCEPTED);
}

static void test_a_node_is_not_cleared_by_taking_a_part_out(void)
{
    Cluster first = { 1,   .workload = "nics", .metric = "write_bw", 0, 3,
                      0.4, .gpus = PARTS,      .rdma_ports = PARTS };
    ASSERT_GIVES(&first, "fail: node n0 (mlx5_3)");
    Cluster no_nic = { 1, .gpus = PARTS, .rdma_ports = PARTS - 1 },
            no_gpu = { 1, .gpus = PARTS - 1, .rdma_ports = PARTS },
            whole = { 1, .gpus = PARTS, .rdma_ports = PARTS };
    g_assert_cmpstr(run_suite(&no_nic, retest_of(first.result, NULL)), ==, "fail: node n0");
    g_assert_true(says(&no_nic, CLAIM_BROKEN, "it has 7 active RDMA ports, and had 8 in an earlier run"));
    g_assert_cmpstr(run_suite(&no_nic, retest_of(no_nic.result, NULL)), ==, "fail: node n0");
    g_assert_cmpstr(run_suite(&no_gpu, retest_of(first.result, NULL)), ==, "fail: node n0");
    g_assert_cmpstr(run_suite(&whole, retest_of(no_nic.result, NULL)), ==, "pass");
}

static bool retest_takes_sockets(bool had_them)
{
    Cluster cluster = { 2, .overrides.sockets = had_them, .workload = "memory", "triad", 0, 3, 0.4 };
    ASSERT_GIVES(&cluster, "fail: node n0 (GPU-n0-3)");
    json_auto_t *tree = retest_suite_tree(cluster.result, "first", true);
    g_autoptr(YamlNode) root = yaml_node_from_json(tree, "retest");
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(Suite) suite = suite_from_node(root, "/", &(Overrides){ .sockets = true }, problems);
    return suite;
}

static void test_a_retest_cannot_drop_the_tests_of_rdma(void)
{
    g_assert_false(retest_takes_sockets(false));
    g_assert_true(retest_takes_sockets(true));
}

/* FIGURES is the text of a --hardware file. */
static Verdict verdict_with(const char *figures, Cluster cluster)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    g_assert_true(g_file_set_contents(path, figures, -1, NULL));
    cluster.overrides.hardware = path;
    run_suite(&cluster, acceptance(&cluster));
    g_unlink(path);
    return cluster.result->verdict;
}

static void test_a_saved_run_loosens_no_floor(void)
{
    Cluster cluster = { 1, .workload = "patterns", .metric = "coverage", EVERY, EVERY, 1 };
    ASSERT_GIVES(&cluster, "pass");
    g_autofree char *saved = report_hardware(cluster.result, "run");
    g_assert_cmpint(verdict_with(saved, cluster), ==, VERDICT_PASS);
    cluster.factor = 0.87;
    g_assert_cmpint(verdict_with(saved, cluster), ==, VERDICT_FAIL);
}

static void test_each_figure_that_a_user_gives_is_applied(void)
{
    const char *by_metric = "figures: {triad: 3000, write_bw: {expected: 390, floor: 350}}";
    Cluster nics = { 2, .workload = "nics", .metric = "write_bw", EVERY, EVERY, 1 };
    g_assert_cmpint(verdict_with(by_metric, nics), ==, VERDICT_PASS);
    nics.factor = 0.8;
    g_assert_cmpint(verdict_with(by_metric, nics), ==, VERDICT_FAIL);

    const char *new_model = "models: {Novel 9000: {figures: {all_reduce: 470}}}";
    Cluster pairs = { 4, .device = "Novel 9000", .workload = "pairs", .metric = "busbw", EVERY, EVERY, 1 };
    g_assert_cmpint(verdict_with(new_model, pairs), ==, VERDICT_PASS);
    pairs.factor = 0.45;
    g_assert_cmpint(verdict_with(new_model, pairs), ==, VERDICT_FAIL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    G_GNUC_UNUSED g_autoptr(Pool) owned = pool = pool_new();
    g_test_add_func("/acceptance/a-healthy-fleet-of-any-size-needs-no-number",
                    test_a_healthy_fleet_of_any_size_needs_no_number);
    g_test_add_func("/acceptance/a-stage-that-repeats-another-is-left-out-unless-it-has-a-gate",
                    test_a_stage_that_repeats_another_is_left_out_unless_it_has_a_gate);
    g_test_add_func("/acceptance/a-fleet-at-half-speed-throughout-fails",
                    test_a_fleet_at_half_speed_throughout_fails);
    g_test_add_func("/acceptance/a-part-above-its-floor-is-named-by-those-beside-it",
                    test_a_part_above_its_floor_is_named_by_those_beside_it);
    g_test_add_func("/acceptance/a-slow-rail-is-put-down-to-its-node",
                    test_a_slow_rail_is_put_down_to_its_node);
    g_test_add_func("/acceptance/a-slow-rack-does-not-hold-back-the-other",
                    test_a_slow_rack_does_not_hold_back_the_other);
    g_test_add_func("/acceptance/a-gpu-must-reach-its-power-with-no-slowdown",
                    test_a_gpu_must_reach_its_power_with_no_slowdown);
    g_test_add_func("/acceptance/a-saved-run-holds-a-gpu-that-is-not-in-the-table",
                    test_a_saved_run_holds_a_gpu_that_is_not_in_the_table);
    g_test_add_func("/acceptance/a-retest-without-partners-clears-nobody",
                    test_a_retest_without_partners_clears_nobody);
    g_test_add_func("/acceptance/a-level-takes-its-time-whatever-the-size",
                    test_a_level_takes_its_time_whatever_the_size);
    g_test_add_func("/acceptance/each-shipped-floor-is-loose-and-catches-half-speed",
                    test_each_shipped_floor_is_loose_and_catches_half_speed);
    g_test_add_func("/acceptance/only-the-very-model-gets-its-floor",
                    test_only_the_very_model_gets_its_floor);
    g_test_add_func("/acceptance/each-fault-is-reproduced-by-its-command-and-cleared-once-mended",
                    test_each_fault_is_reproduced_by_its_command_and_cleared_once_mended);
    g_test_add_func("/acceptance/a-slow-spine-is-found-at-the-quickest-level",
                    test_a_slow_spine_is_found_at_the_quickest_level);
    g_test_add_func("/acceptance/slow-nics-cannot-hide-above-those-of-a-slower-kind",
                    test_slow_nics_cannot_hide_above_those_of_a_slower_kind);
    g_test_add_func("/acceptance/a-node-is-not-accepted-on-some-of-its-gpus",
                    test_a_node_is_not_accepted_on_some_of_its_gpus);
    g_test_add_func("/acceptance/a-node-is-not-cleared-by-taking-a-part-out",
                    test_a_node_is_not_cleared_by_taking_a_part_out);
    g_test_add_func("/acceptance/a-retest-cannot-drop-the-tests-of-rdma",
                    test_a_retest_cannot_drop_the_tests_of_rdma);
    g_test_add_func("/acceptance/each-figure-that-a-user-gives-is-applied",
                    test_each_figure_that_a_user_gives_is_applied);
    g_test_add_func("/acceptance/a-saved-run-loosens-no-floor", test_a_saved_run_loosens_no_floor);
    return g_test_run();
}
