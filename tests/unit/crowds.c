/* What keeps a large run cheap: shared timers, turns at the API server, and pruned JSON. */
#include "base/data/json-prune.h"
#include "base/os/alarm.h"
#include "base/text.h"
#include "kube/internal.h"

static GString *heard;

static void note(void *letter)
{
    g_string_append(heard, letter);
}

static void settle(void)
{
    while (g_main_context_iteration(NULL, FALSE))
        continue;
}

static void test_alarms_ring_once_in_order_and_idle_ones_last(void)
{
    Alarm alarms[5] = { 0 };
    g_string_truncate(heard, 0);
    alarm_set_idle(&alarms[0], 0, note, "i");
    alarm_set(&alarms[1], 0, note, "a");
    alarm_set(&alarms[2], 0, note, "b");
    alarm_set(&alarms[3], 0, note, "cleared");
    alarm_set(&alarms[4], 3600, note, "later");
    alarm_set(&alarms[1], 0, note, "c");
    alarm_clear(&alarms[3]);
    g_assert_cmpstr(heard->str, ==, "");
    settle();
    g_assert_cmpstr(heard->str, ==, "bci");
    g_assert_true(!alarm_is_set(&alarms[1]) && alarm_is_set(&alarms[4]));
    alarm_clear(&alarms[4]);
}

static void test_slots_go_to_those_that_have_waited_longest(void)
{
    Kube kube = { 0 };
    Turns *turns = kube_turns(&kube, TURNS_DOWNLOADS);
    Ticket has_slot[100] = { 0 },
           waiting[] = { { note, NULL, "a" }, { note, NULL, "b" }, { note, NULL, "c" } };
    size_t slots = 0;
    g_string_truncate(heard, 0);
    while (turns_have_room(turns) && slots < G_N_ELEMENTS(has_slot))
        g_assert_true(turns_ask(turns, &has_slot[slots++]));
    g_assert_false(turns_ask(turns, &waiting[0]));
    g_assert_false(turns_ask(turns, &waiting[1]));
    ticket_leave(&waiting[0]);
    ticket_leave(&has_slot[0]);
    g_assert_false(turns_ask(turns, &waiting[2])); /* the free slot is not the newcomer's */
    settle();
    g_assert_cmpstr(heard->str, ==, "b");
    g_assert_true(ticket_waits(&waiting[2]));
    ticket_leave(&waiting[1]);
    settle();
    g_assert_cmpstr(heard->str, ==, "bc");
    ticket_leave(&waiting[2]);
    while (slots)
        ticket_leave(&has_slot[--slots]);
    for (int kind = 0; kind < TURNS_KINDS; kind++)
        turns_free(kube.turns[kind]);
}

static void test_pruning_removes_members_and_nothing_else(void)
{
    static const char *const cases[][2] = {
        { "{'a':1}", "{}" },
        { "{'a':1,'b':2}", "{'b':2}" },
        { "{'b':2 , 'a' : [1,{'c':']}'}] }", "{'b':2}" },
        { "{'b':2,'a':{},'spec':'x,y'}", "{'b':2}" },
        { "[{'b':{'a':null,'c':1}},'a',{'a':'\\\\'},3]", "[{'b':{'c':1}},'a',{},3]" },
        { "{'b':'\\'a\\':1','ab':1,'':2,'spe':3}", "{'b':'\\'a\\':1','ab':1,'':2,'spe':3}" },
        { "{'b':1,'a':[1,", "{'b':1" },
        { "{'a", "{'a" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdelimit(g_strdup(cases[i][0]), "'", '"');
        text[json_prune(text, strlen(text), WORDS("a", "spec"))] = '\0';
        g_assert_cmpstr(g_strdelimit(text, "\"", '\''), ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    heard = g_string_new(NULL);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/crowds/alarms-ring-once-in-order-and-idle-ones-last",
                    test_alarms_ring_once_in_order_and_idle_ones_last);
    g_test_add_func("/crowds/slots-go-to-those-that-have-waited-longest",
                    test_slots_go_to_those_that_have_waited_longest);
    g_test_add_func("/crowds/pruning-removes-members-and-nothing-else",
                    test_pruning_removes_members_and_nothing_else);
    return g_test_run();
}
