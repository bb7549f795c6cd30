#include "fleet/graph.h"

#include "base/text.h"
#include "plan/teams.h"

bool pair_has_met(const PairEnd *one, const PairEnd *other)
{
    return g_ptr_array_find(one->met, other, NULL);
}

void pair_meet(PairEnd *one, PairEnd *other)
{
    if (pair_has_met(one, other))
        return;
    g_ptr_array_add(one->met, other);
    g_ptr_array_add(other->met, one);
}

static int by_place(const void *a, const void *b)
{
    return nodes_by_rack(&(*(PairEnd *const *)a)->node, &(*(PairEnd *const *)b)->node);
}

static void find_racks(PairGraph *graph, Pool *pool)
{
    g_ptr_array_sort(graph->ends, by_place);
    PairRack *rack = NULL;
    EACH(PairEnd, end, graph->ends) {
        if (!rack || !text_is(rack->name, end->node->group)) {
            g_ptr_array_add(graph->racks, rack = pool_alloc(pool, sizeof *rack));
            *rack = (PairRack){ end->node->group, pool_array(pool), .open = !end->node->group };
        }
        end->place = end_index;
        end->rack = rack;
        g_ptr_array_add(rack->ends, end);
    }
    EACH(const PairTest, test, graph->tests)
        if (test->sound && test->one->rack != test->other->rack)
            test->one->rack->open = test->other->rack->open = true;
}

/* Finds the end for NODE, and adds it if it is new. */
static PairEnd *end_of(PairGraph *graph, GHashTable *by_name, const Node *node, Delivery *delivery,
                       Pool *pool)
{
    const char *name = node->name ?: "?";
    PairEnd *end = g_hash_table_lookup(by_name, name);
    if (!end) {
        g_ptr_array_add(graph->ends, end = pool_alloc(pool, sizeof *end));
        *end = (PairEnd){ node, delivery_kind(delivery, node), .tests = pool_array(pool),
                          .met = pool_array(pool) };
        g_hash_table_insert(by_name, (void *)name, end);
    }
    return end;
}

static bool is_astray(const CaseResult *result, const PairEnd *end)
{
    EACH(const TransportFault, fault, result->transport_faults)
        if (text_is(fault->node->name, end->node->name))
            return true;
    return result->transport_faults && result->transport_faults->len == 0;
}

PairGraph pair_graph(const GPtrArray *results, Delivery *delivery, Pool *pool)
{
    PairGraph graph = { pool_array(pool), pool_array(pool), pool_array(pool) };
    GHashTable *by_name = pool_text_table(pool);
    EACH(CaseResult, result, results) {
        const GPtrArray *team = result->bench_case->team;
        PairEnd *one = end_of(&graph, by_name, team->pdata[0], delivery, pool),
                *other = end_of(&graph, by_name, team->pdata[1], delivery, pool);
        PairTest *test = pool_alloc(pool, sizeof *test);
        *test = (PairTest){ result, one, other, result->standing.sound,
                            result->standing.complaint && !result->transport_faults };
        one->astray |= is_astray(result, one);
        other->astray |= is_astray(result, other);
        one->good |= test->sound;
        other->good |= test->sound;
        g_ptr_array_add(one->tests, test);
        g_ptr_array_add(other->tests, test);
        pair_meet(one, other);
        g_ptr_array_add(graph.tests, test);
    }
    find_racks(&graph, pool);
    return graph;
}
