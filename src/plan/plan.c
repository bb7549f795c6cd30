#include "plan/plan.h"

#include "judge/repeat.h"
#include "model/pairing.h"

/* A lane has the cases of one node or team that still need steps, in the order of the suite. */
typedef GPtrArray Lane;

struct Plan {
    const Record *record;
    GHashTable *by_team;
    /* Maps each busy node to a GQueue of the lanes that wait for it. Those lanes are not in TURNS. */
    GHashTable *busy_nodes;
    GQueue turns; /* the lanes of named nodes, in the order of their turns */
    /* Cases with no named node. They run last and alone, or the scheduler might put one on a node that is
     * being measured. */
    Lane *anywhere;
    bool anywhere_busy;
    long busy;
    bool stops;       /* at the first failure */
    bool any_blocked; /* a case could not be started */
    Pool *pool;
};

bool case_wants_step(const Case *bench_case)
{
    return !case_is_stuck(bench_case) && !pairing_obstacle(bench_case->pairing) &&
           !repeat_may_stop(bench_case);
}

bool case_wants_warmup(const Case *bench_case)
{
    return bench_case->warmups < bench_case->workload->policy.repeat.warmup;
}

static Lane *lane_of(Plan *plan, const Case *bench_case)
{
    if (!bench_case->node.name)
        return plan->anywhere;
    g_autoptr(GString) names = g_string_new(NULL);
    EACH(const Node, node, bench_case->team)
        g_string_append_printf(names, "%s\n", node->name);
    Lane *lane = g_hash_table_lookup(plan->by_team, names->str);
    if (!lane) {
        g_hash_table_insert(plan->by_team, pool_text(plan->pool, names->str), lane = pool_array(plan->pool));
        g_queue_push_tail(&plan->turns, lane);
    }
    return lane;
}

static void add_to_lane(Plan *plan, Case *bench_case)
{
    if (case_wants_step(bench_case))
        g_ptr_array_add(lane_of(plan, bench_case), bench_case);
}

Plan *plan_new(const Record *record, const GPtrArray *cases)
{
    Plan *plan = g_new0(Plan, 1);
    plan->record = record;
    plan->pool = pool_new();
    plan->by_team = g_hash_table_new(g_str_hash, g_str_equal);
    plan->busy_nodes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free);
    plan->anywhere = pool_array(plan->pool);
    plan->stops = record->suite->on_failure == ON_FAILURE_STOP && cases == record->cases;
    EACH(Case, bench_case, cases) {
        plan->any_blocked |= bench_case->blocked;
        /* Cases that are compared are kept next to each other, so that little time passes between their
         * attempts. */
        const Pairing *pairing = bench_case->pairing;
        if (!pairing)
            add_to_lane(plan, bench_case);
        else if (bench_case == pairing->cases->pdata[0])
            EACH(Case, each, pairing->cases)
                add_to_lane(plan, each);
    }
    return plan;
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    g_hash_table_unref(plan->by_team);
    g_hash_table_unref(plan->busy_nodes);
    g_queue_clear(&plan->turns);
    pool_free(plan->pool);
    g_free(plan);
}

/* Warm-ups are rounds below zero, so that all of them come before any measured run. */
static long round_of(const Case *bench_case)
{
    return bench_case->warmups - bench_case->workload->policy.repeat.warmup + bench_case->runs;
}

/* Rounds alternate in direction, A B C then C B A, so that steady drift favours no case. */
static Case *choose(const Lane *lane, Order order)
{
    Case *chosen = lane->pdata[0];
    if (order == ORDER_INTERLEAVED)
        EACH(Case, bench_case, lane)
            if (round_of(bench_case) < round_of(chosen) ||
                (round_of(bench_case) == round_of(chosen) && round_of(bench_case) % 2 > 0))
                chosen = bench_case;
    return chosen;
}

static void free_node(Plan *plan, const char *name)
{
    GQueue *waiting = g_hash_table_lookup(plan->busy_nodes, name);
    while (waiting && waiting->length)
        g_queue_push_tail(&plan->turns, g_queue_pop_head(waiting));
    g_hash_table_remove(plan->busy_nodes, name);
}

static void set_busy(Plan *plan, const Case *bench_case, bool busy)
{
    plan->busy += busy ? 1 : -1;
    EACH(const Node, node, bench_case->team)
        if (!node->name)
            plan->anywhere_busy = busy;
        else if (!busy)
            free_node(plan, node->name);
        else if (!g_hash_table_contains(plan->busy_nodes, node->name))
            g_hash_table_insert(plan->busy_nodes, (void *)node->name, g_queue_new());
}

void plan_step_adopted(Plan *plan, const Case *bench_case)
{
    set_busy(plan, bench_case, true);
}

/* Returns the waiting queue of the first busy node in the case's team, or NULL if none is busy. */
static GQueue *queue_for(const Plan *plan, const Case *bench_case)
{
    GQueue *waiting = NULL;
    EACH(const Node, node, bench_case->team)
        if ((waiting = g_hash_table_lookup(plan->busy_nodes, node->name)))
            break;
    return waiting;
}

static Lane *free_lane(Plan *plan)
{
    while (plan->turns.length && !plan->anywhere_busy) {
        Lane *lane = g_queue_pop_head(&plan->turns);
        if (lane->len == 0)
            continue;
        GQueue *waiting = queue_for(plan, lane->pdata[0]);
        g_queue_push_tail(waiting ?: &plan->turns, lane);
        if (!waiting)
            return lane;
    }
    return plan->busy == 0 && plan->anywhere->len ? plan->anywhere : NULL;
}

Case *plan_next(Plan *plan)
{
    const Suite *suite = plan->record->suite;
    if (plan->busy >= suite->engine.parallel ||
        (plan->stops && (plan->record->failed_cases || plan->any_blocked)))
        return NULL;
    const Lane *lane = free_lane(plan);
    Case *bench_case = lane ? choose(lane, suite->order) : NULL;
    if (bench_case)
        plan_step_adopted(plan, bench_case);
    return bench_case;
}

void plan_step_ended(Plan *plan, Case *bench_case)
{
    set_busy(plan, bench_case, false);
    plan->any_blocked |= bench_case->blocked;
    if (!case_wants_step(bench_case))
        g_ptr_array_remove(lane_of(plan, bench_case), bench_case);
    if (bench_case->pairing)
        EACH(Case, each, bench_case->pairing->cases)
            if (!case_wants_step(each))
                g_ptr_array_remove(lane_of(plan, each), each);
}
