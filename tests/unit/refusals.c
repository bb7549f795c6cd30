/* Which warnings keep a fleet's run from accepting a node. `make drill` shows that real rules give them. */
#include "check/refusals.h"
#include "node/machine.h"

/* Adds COUNT nodes with MODEL's GPUs, and returns the last one's warning. HINT is NULL for nodes with none.
 */
static const Finding *add_nodes(Checkup *checkup, int count, const char *model, const char *hint,
                                Refusal refusal)
{
    static MachineDetails machine;
    const Finding *last = NULL;
    while (count-- > 0) {
        Node *node = node_new(checkup->pool, "node");
        node->machine = &machine;
        node->gpus.model = model;
        Subject *subject = checkup_add_node(checkup, node);
        for (int gpu = 0; hint && gpu < 2; gpu++) {
            subject_note(subject, LAYER_CLOCKS, HEALTH_WARN, "GPU %d is set low", gpu);
            subject_hint(subject, "%s", hint);
            subject_refuse(subject, refusal);
            last = subject->findings->pdata[gpu];
        }
    }
    return last;
}

static void test_a_warning_fails_where_as_many_peers_lack_it(void)
{
    static const struct {
        int with, without;
        Refusal refusal;
        Health health;
    } cases[] = {
        { 1, 7, REFUSE_IF_ODD, HEALTH_FAIL }, { 1, 1, REFUSE_IF_ODD, HEALTH_FAIL },
        { 7, 1, REFUSE_IF_ODD, HEALTH_WARN }, { 1, 0, REFUSE_IF_ODD, HEALTH_WARN },
        { 8, 0, REFUSE_ALWAYS, HEALTH_FAIL }, { 1, 7, REFUSE_NEVER, HEALTH_WARN },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Checkup) checkup = checkup_new();
        const Finding *finding = add_nodes(checkup, cases[i].with, "H100", "raise it", cases[i].refusal);
        add_nodes(checkup, cases[i].without, "H100", NULL, REFUSE_NEVER);
        refusals_apply(checkup);
        g_assert_cmpint(finding->health, ==, cases[i].health);
    }
}

static void test_only_nodes_of_one_model_and_warnings_of_one_kind_count(void)
{
    g_autoptr(Checkup) checkup = checkup_new();
    const Finding *meant = add_nodes(checkup, 2, "T4", "raise it", REFUSE_IF_ODD),
                  *odd = add_nodes(checkup, 1, "H100", "raise it", REFUSE_IF_ODD),
                  *common = add_nodes(checkup, 5, "H100", "restore it", REFUSE_IF_ODD);
    refusals_apply(checkup);
    g_assert_cmpint(meant->health, ==, HEALTH_WARN);
    g_assert_cmpint(common->health, ==, HEALTH_WARN);
    g_assert_cmpint(odd->layer, ==, LAYER_PEERS);
    g_assert_cmpstr(odd->message, ==, "GPU 1 is set low, unlike 5 other nodes");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/refusals/peers", test_a_warning_fails_where_as_many_peers_lack_it);
    g_test_add_func("/refusals/alike", test_only_nodes_of_one_model_and_warnings_of_one_kind_count);
    return g_test_run();
}
