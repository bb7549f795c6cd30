#include "fleet/chain.h"

#include "base/text.h"
#include "fleet/acceptance.h"
#include "fleet/stories.h"
#include "fleet/teams.h"

#include <math.h>

#define ONE_CHAIN "give one run of a fleet, and the retests that 'seatrial run --retest' made from it"

static const Suite *suite_of(const ChainRun *run)
{
    return run->result->record->suite;
}

static const char *follows(const ChainRun *run)
{
    return json_text_at(suite_of(run)->fleet.retest, "follows");
}

static const ChainRun *find_run(const GPtrArray *runs, const char *id)
{
    EACH(const ChainRun, run, runs)
        if (text_is(run->result->record->header.id, id))
            return run;
    return NULL;
}

static bool check_runs(const GPtrArray *runs, Error **err)
{
    const ChainRun *first = NULL;
    EACH(const ChainRun, run, runs) {
        const ChainRun *same = find_run(runs, run->result->record->header.id);
        bool retest = suite_of(run)->fleet.retest;
        if (!run->result->acceptance)
            error_set(err, "%s is not the run of a fleet", run->dir);
        else if (same != run)
            error_set(err, "%s and %s are the same run", same->dir, run->dir);
        else if (!retest && first)
            error_set(err, "neither %s nor %s is a retest", first->dir, run->dir);
        else if (retest && !follows(run))
            error_set(err, "%s is a retest by an older seatrial, and does not say which run it follows",
                      run->dir);
        else if (retest && !find_run(runs, follows(run)))
            error_set(err, "%s follows the run %s, which is not among these", run->dir, follows(run));
        else {
            first = retest ? first : run;
            continue;
        }
        return error_hint(err, ONE_CHAIN);
    }
    return true;
}

/* Sorts the runs by their start times, but never puts a retest before the run that it follows, since the
 * runners' clocks may disagree. */
static GPtrArray *put_in_order(const GPtrArray *runs, Pool *pool)
{
    GPtrArray *ordered = pool_array(pool);
    for (;;) {
        ChainRun *next = NULL;
        EACH(ChainRun, run, runs)
            if (!g_ptr_array_find(ordered, run, NULL) && (!follows(run) || find_run(ordered, follows(run))) &&
                (!next ||
                 run->result->record->header.start.started < next->result->record->header.start.started))
                next = run;
        if (!next)
            return ordered;
        g_ptr_array_add(ordered, next);
    }
}

static bool has_as_strict_a_gate(const Workload *workload, const Metric *first)
{
    const Metric *metric = workload_metric(workload, first->name);
    return metric && (isnan(first->min) || metric->min >= first->min) &&
           (isnan(first->max) || metric->max <= first->max);
}

/* Returns why a pass in the retest RUN proves nothing, or NULL. A retest's options can make its suite easier
 * than the FIRST. */
static const char *find_flaw(const ChainRun *run, const Suite *first, Pool *pool)
{
    const Suite *suite = suite_of(run);
    const json_t *was = json_at(first->resolved, "hardware"), *is = json_at(suite->resolved, "hardware");
    if (run->result->acceptance->doubt)
        return run->result->acceptance->doubt;
    if (was && !json_equal(was, is))
        return "it had other figures for the hardware than the first run";
    EACH(const Workload, workload, suite->workloads) {
        const Workload *original = suite_workload(first, workload->name);
        if (!original || !workloads_run_the_same(original, workload) ||
            (original->matrix != workload->matrix && !json_equal(original->matrix, workload->matrix)))
            return pool_printf(pool, "its %s is not what the first run ran", workload->name);
        EACH(const Metric, metric, original->metrics)
            if (!has_as_strict_a_gate(workload, metric))
                return pool_printf(pool, "it had a looser gate on %s's %s", workload->name, metric->name);
    }
    return NULL;
}

/* Whether --nodes took nodes out of a retest's teams. fleet.retest.racks lists the nodes that each stage was
 * meant to have. */
static bool is_narrowed(const Suite *suite)
{
    EACH(const Workload, workload, suite->workloads) {
        const char *name;
        json_t *unused;
        json_object_foreach(json_object_get(json_at(suite->fleet.retest, "racks"), workload->name), name,
                            unused)
            if (stage_of(workload) >= STAGE_PAIRS &&
                !(workload->nodes.names && g_strv_contains(workload->nodes.names, name)))
                return true;
    }
    return false;
}

static void owe(NodeRuling *ruling, const GPtrArray *workloads)
{
    EACH(char, name, workloads)
        if (!g_ptr_array_find_with_equal_func(ruling->owed, name, g_str_equal, NULL))
            g_ptr_array_add(ruling->owed, name);
}

/* Updates a node's RULING with LATER, which is its ruling in the retest RUN. */
static void follow_up(NodeRuling *ruling, const NodeRuling *later, const ChainRun *run, Pool *pool)
{
    /* A healthy partner that could not take part in the retest keeps its earlier results. */
    if (later->objection == VERDICT_NOT_JUDGED && !ruling->objection)
        return;
    if (later->objection) {
        owe(ruling, ruling->passed);
        owe(ruling, later->passed);
        owe(ruling, later->owed);
        g_ptr_array_set_size(ruling->passed, 0);
        if (later->objection == VERDICT_FAIL || ruling->objection != VERDICT_FAIL) {
            ruling->status = later->status;
            ruling->why = later->why;
            ruling->objection = later->objection;
        }
        return;
    }
    if (run->flaw || ruling->status == NODE_ACCEPTED)
        return;
    /* Once the node is mended, its snapshot may show hardware, such as RDMA ports, to which more workloads
     * apply. */
    if (ruling->objection && fleet_retests_node(&suite_of(run)->fleet, ruling->name))
        owe(ruling, later->owed);
    EACH(char, name, later->passed) {
        guint place;
        if ((!run->narrowed || stage_of(suite_workload(suite_of(run), name)) < STAGE_PAIRS) &&
            g_ptr_array_find_with_equal_func(ruling->owed, name, g_str_equal, &place))
            g_ptr_array_add(ruling->passed, g_ptr_array_remove_index(ruling->owed, place));
    }
    if (ruling->owed->len == 0 && ruling->passed->len)
        *ruling = (NodeRuling){ ruling->name, ruling->node, .passed = ruling->passed, .owed = ruling->owed };
    else if (!ruling->objection)
        ruling->why = acceptance_why_owed(ruling->owed, pool);
}

static void rule_on_nodes(Chain *chain, Pool *pool)
{
    const Acceptance *first = chain_first(chain)->result->acceptance;
    Acceptance *acceptance = chain->acceptance = acceptance_new(pool);
    acceptance->absent = first->absent;
    acceptance->doubt = first->doubt;
    EACH(const NodeRuling, original, first->nodes) {
        NodeRuling *ruling = acceptance_add(acceptance, pool, original->node);
        *ruling = (NodeRuling){ ruling->name,        ruling->node,   original->status, original->why,
                                original->objection, ruling->passed, ruling->owed };
        g_ptr_array_add(acceptance->counted, ruling);
        owe(ruling, original->owed);
        EACH(char, name, original->passed)
            g_ptr_array_add(ruling->objection ? ruling->owed : ruling->passed, name);
        bool withheld = ruling->status != NODE_ACCEPTED;
        EACH(const ChainRun, run, chain->runs) {
            const NodeRuling *later =
                run_index ? acceptance_find(run->result->acceptance, ruling->name) : NULL;
            if (later)
                follow_up(ruling, later, run, pool);
            withheld |= ruling->status != NODE_ACCEPTED;
        }
        if (withheld)
            g_ptr_array_add(chain->accepted_on_retest, (void *)ruling->name);
    }
}

static void withhold(NodeRuling *ruling, NodeStatus status, const char *why)
{
    if (!ruling || ruling->status != NODE_ACCEPTED)
        return;
    ruling->status = status;
    ruling->why = why;
}

static void claim(Chain *chain, Pool *pool, ClaimState state, const char *text)
{
    claims_add(chain->claims, pool, (Claim){ ABOUT_COMPLETION, state, text });
}

static void conclude(Chain *chain, Pool *pool)
{
    Acceptance *acceptance = chain->acceptance;
    /* Suspects are checked apart from their nodes, because both ends of a bad link can pass every stage with
     * other partners. */
    EACH(const Story, story, chain->stories) {
        if (story->settled)
            continue;
        const char *why = suspect_as_reason(story->suspect, pool);
        claim(chain, pool, CLAIM_BROKEN, why);
        if (story->suspect->kind <= SUSPECT_PAIR)
            EACH(const Node, node, story->suspect->nodes)
                withhold(acceptance_find(acceptance, node_title(node)), NODE_IMPLICATED, why);
    }
    const ChainRun *last = chain_last(chain);
    const Claim *decisive;
    if (claims_verdict(last->result->all_claims, &decisive) == VERDICT_FAIL) {
        claim(chain, pool, CLAIM_BROKEN, pool_printf(pool, "%s failed: %s", last->dir, decisive->text));
        if (acceptance_count(acceptance, NODE_ACCEPTED) == acceptance_total(acceptance))
            acceptance->doubt = ((Claim *)chain->claims->pdata[chain->claims->len - 1])->text;
    }
    if (acceptance->absent)
        claim(chain, pool, CLAIM_BROKEN, "the fleet has fewer nodes than the suite requires");
    if (claims_verdict(chain_first(chain)->result->claims, &decisive) == VERDICT_FAIL &&
        acceptance->doubt == decisive->text)
        claim(chain, pool, CLAIM_BROKEN, decisive->text);
    static const ClaimState states[] = { [VERDICT_PASS] = CLAIM_UNPROVEN,
                                         [VERDICT_INCONCLUSIVE] = CLAIM_UNDECIDED,
                                         [VERDICT_NOT_JUDGED] = CLAIM_UNPROVEN,
                                         [VERDICT_FAIL] = CLAIM_BROKEN };
    EACH(NodeRuling, ruling, acceptance->nodes) {
        if (acceptance->doubt)
            withhold(ruling, NODE_NOT_JUDGED, acceptance->doubt);
        if (ruling->status == NODE_ACCEPTED) {
            claim(chain, pool, CLAIM_HELD, "passed every stage, with nothing against it since");
        } else {
            claim(chain, pool, states[ruling->objection], ruling->why);
            g_ptr_array_remove(chain->accepted_on_retest, (void *)ruling->name);
        }
    }
    chain->verdict = claims_verdict(chain->claims, NULL);
}

Chain *chain_judge(const GPtrArray *runs, Pool *pool, Error **err)
{
    if (!check_runs(runs, err))
        return NULL;
    Chain *chain = pool_alloc(pool, sizeof *chain);
    *chain = (Chain){ put_in_order(runs, pool), .accepted_on_retest = pool_array(pool),
                      .claims = pool_array(pool) };
    if (array_length(chain->runs) < array_length(runs)) {
        error_set(err, "these retests follow each other in a circle");
        error_hint(err, ONE_CHAIN);
        return NULL;
    }
    EACH(ChainRun, run, chain->runs)
        if (run_index) {
            run->flaw = find_flaw(run, suite_of(chain_first(chain)), pool);
            run->narrowed = is_narrowed(suite_of(run));
        }
    rule_on_nodes(chain, pool);
    chain->stories = stories_of(chain, pool);
    conclude(chain, pool);
    return chain;
}
