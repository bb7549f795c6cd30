/* Machines that we do not have: several GPUs, and several nodes. */
#include "plan/plan.h"
#include "plan/cases.h"
#include "suite/load.h"

/* The record of SUITE, planned on the nodes "a", with two GPUs, and "b", with none. */
static Record *plan_on_two_nodes(const char *text, const char *vendor, Pool *pool)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) root = yaml_parse("suite", text, YAML_STRICT, problems);
    Suite *suite = pool_keep(pool, suite_from_node(root, "/", NULL, problems), (GDestroyNotify)suite_free);
    Record *record = pool_keep(pool, record_new(suite), (GDestroyNotify)record_free);
    GPtrArray *nodes = pool_array(pool);
    Node *a = node_new(pool, "a"), *b = node_new(pool, "b");
    a->usable_cpus = b->usable_cpus = 8;
    node_add_offer(a, pool, (GpuOffer){ gpu_vendor_named(vendor), 2 });
    g_ptr_array_add(nodes, a);
    g_ptr_array_add(nodes, b);
    json_t *cases = json_array();
    EACH(const Workload, workload, suite->workloads)
        g_assert_true(cases_expand(suite, workload, nodes, cases, NULL));
    g_assert_true(
        record_apply(record, json_keep(pool, json_pack("{ss ss}", "event", "run", "id", "x")), NULL));
    g_assert_true(
        record_apply(record, json_keep(pool, json_pack("{ss so}", "event", "plan", "cases", cases)), NULL));
    return record;
}

static GPtrArray *members(const Record *record, int index, Pool *pool, Error **err)
{
    return members_of(record->suite, &(Step){ .bench_case = record->cases->pdata[index] }, pool, err);
}

static void test_gpus_are_taken_singly_and_a_node_without_any_is_refused(void)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) err = NULL;
    const Record *record =
        plan_on_two_nodes("workloads: {w: {command: ['{{device}}'], each_gpu: singly}}", "amd", pool);
    g_assert_cmpuint(record->cases->len, ==, 3);
    const Member *second = members(record, 1, pool, NULL)->pdata[0];
    g_assert_cmpstr(second->command[0], ==, "opencl:1");
    g_assert_cmpstr(second->bench_case->label, ==, "w gpu=1");
    g_assert_null(members(record, 2, pool, &err));
    g_assert_cmpstr(err->message, ==, "it runs on each GPU, and b has none");
}

static void test_together_each_copy_gets_one_gpu_and_a_share_of_the_cpus(void)
{
    g_autoptr(Pool) pool = pool_new();
    const Record *record = plan_on_two_nodes(
        "workloads: {w: {command: ['{{device}}', '{{threads}}'], each_gpu: together}}", "nvidia", pool);
    const GPtrArray *copies = members(record, 0, pool, NULL);
    g_assert_cmpuint(copies->len, ==, 2);
    EACH(const Member, member, copies) {
        g_assert_cmpstr(member->command[0], ==, "cuda:0");
        g_assert_cmpstr(member->command[1], ==, "4");
        g_assert_cmpint(member->resources.gpus, ==, 1);
    }
}

static void test_nodes_run_side_by_side_with_one_step_each(void)
{
    g_autoptr(Pool) pool = pool_new();
    const Record *record = plan_on_two_nodes("workloads: {v: {command: x}, w: {command: x}}", "nvidia", pool);
    g_autoptr(Plan) plan = plan_new(record, record->cases);
    Case *first = plan_next(plan), *second = plan_next(plan);
    g_assert_cmpstr(first->node.name, ==, "a");
    g_assert_cmpstr(second->node.name, ==, "b");
    g_assert_null(plan_next(plan));
    plan_step_ended(plan, second);
    g_assert_cmpstr(plan_next(plan)->node.name, ==, "b");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plan/gpus-singly", test_gpus_are_taken_singly_and_a_node_without_any_is_refused);
    g_test_add_func("/plan/gpus-together", test_together_each_copy_gets_one_gpu_and_a_share_of_the_cpus);
    g_test_add_func("/plan/nodes-side-by-side", test_nodes_run_side_by_side_with_one_step_each);
    return g_test_run();
}
