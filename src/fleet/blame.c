#include "fleet/blame.h"

#include "base/text.h"
#include "judge/flags.h"
#include "model/fault.h"
#include "model/safety.h"

static bool timed_out(const CaseResult *result)
{
    return result->evidence && result->evidence->outcome == OUTCOME_TIMEOUT;
}

/* Other load explains a low figure or a timeout. It does not explain a crash, or an error count above a gate
 * of 0. */
static bool load_could_explain(const CaseResult *result)
{
    EACH(const MetricResult, metric, result->metrics)
        if (metric->gate == VERDICT_FAIL && metric->declared->max == 0)
            return false;
    return result->standing.complaint && !result->gpu_faults && !result->transport_faults &&
           (result->measured || timed_out(result));
}

/* Adds CLAIM to RESULT, and removes the claims that are in the same state or a worse one. */
static void replace_objections(CaseResult *result, Claim claim)
{
    for (guint i = result->claims->len; i-- > 0;)
        if (((Claim *)result->claims->pdata[i])->state >= claim.state)
            g_ptr_array_remove_index(result->claims, i);
    case_claim(result, claim);
}

static void excuse_if_starved(const Record *record, CaseResult *result)
{
    const Flag *flag = load_could_explain(result) ? flags_starvation(record, result) : NULL;
    if (!flag)
        return;
    Standing *standing = &result->standing;
    replace_objections(result, starvation_claim(flag, standing->complaint, result->pool));
    EACH(MetricResult, metric, result->metrics) {
        metric->gate = MIN(metric->gate, VERDICT_NOT_JUDGED);
        EACH(PartSeries, part, metric->parts)
            part->shortfall = NULL;
    }
    standing->complaint = standing->lag = NULL;
    standing->starved = true;
}

static bool attempt_failed(const CaseResult *result)
{
    return result->evidence && outcome_is_failure(result->evidence->outcome);
}

/* Returns the name of a metric that missed its gate or its floor, or NULL. A floor counts only if all of the
 * node's parts missed it, because otherwise the fault lies with the parts that did. */
static const char *missed_gate(const CaseResult *result)
{
    EACH(const MetricResult, metric, result->metrics)
        if (metric->gate == VERDICT_FAIL || metric->below_floor == MAX(1, array_length(metric->parts)))
            return metric->name;
    return NULL;
}

/* Whether a failure is evidence against the hardware even if every node has it. */
static bool is_proven(const Record *record, const CaseResult *result)
{
    if (!attempt_failed(result) || missed_gate(result))
        return true;
    return fault_of(record, result->bench_case, result->evidence) == FAULT_PROVEN ||
           safety_ruling(record, result->bench_case, result->evidence, NULL) == OUTCOME_FAILED;
}

static bool failed_alike(const Record *record, const CaseResult *one, const CaseResult *other)
{
    const Attempt *a = one->evidence, *b = other->evidence;
    if (one->verdict != other->verdict || attempt_failed(one) != attempt_failed(other))
        return false;
    if (attempt_failed(one))
        return a->outcome == b->outcome && a->exit_code == b->exit_code && a->signal == b->signal &&
               is_proven(record, one) == is_proven(record, other);
    if (missed_gate(one) || missed_gate(other))
        return text_is(missed_gate(one), missed_gate(other));
    const Finding *x = one->bench_case->barred, *y = other->bench_case->barred;
    return x && y && x->layer == y->layer;
}

/* Whether teams of another workload have run the same command. If so, the set-up works, and the failure of
 * WORKLOAD's only team points to the fabric. */
static bool other_teams_ran(const Record *record, const Workload *workload)
{
    EACH(const Case, bench_case, record->cases)
        if (bench_case->workload != workload && bench_case->team->len > 1 && bench_case->runs &&
            workloads_run_the_same(bench_case->workload, workload))
            return true;
    return false;
}

/* Returns the failed cases if every case that ran has failed in the same way, and together they cover at
 * least two nodes. Otherwise returns NULL. */
static GPtrArray *find_common_failure(const Record *record, const LikeCases *like, guint *nodes)
{
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    /* A node that could not even start the workload says nothing of why the others failed. */
    bool any_started = false;
    EACH(const CaseResult, each, like->cases)
        any_started |= !each->bench_case->blocked;
    EACH(CaseResult, each, like->cases) {
        if (each->transport_faults)
            return NULL;
        if (each->standing.starved || (any_started && each->bench_case->blocked))
            continue;
        bool fails = each->verdict == VERDICT_FAIL || attempt_failed(each);
        if (fails ? failed->len && !failed_alike(record, failed->pdata[0], each) : each->bench_case->runs)
            return NULL;
        if (!fails)
            continue;
        g_ptr_array_add(failed, each);
        EACH(const Node, node, each->bench_case->team)
            if (node->name)
                g_hash_table_add(names, (void *)node->name);
    }
    *nodes = g_hash_table_size(names);
    if (*nodes < 2)
        return NULL;
    /* One failed team is enough if no other team has run the command, or if it exited with 0, so that only
     * the reading of its output can have failed. */
    const CaseResult *first = failed->pdata[0];
    bool enough = failed->len > 1 || (attempt_failed(first) && (first->evidence->exit_code == 0 ||
                                                                !other_teams_ran(record, like->workload)));
    return enough ? g_steal_pointer(&failed) : NULL;
}

/* Whether to wait for more tests before blaming the set-up. If all the slow pairs cross racks, one rack may
 * be the cause, and pairs within the racks would show that. */
static bool awaits_neighbours(const Record *record, const GPtrArray *failed)
{
    EACH(const CaseResult, each, failed)
        if (!each->measured || !case_is_pair(each->bench_case) || !team_crosses_racks(each->bench_case->team))
            return false;
    return !record->ended;
}

static void state_common_failure(const Record *record, const GPtrArray *failed, guint nodes)
{
    /* Quote a case that does not also lag behind its peers. One that lags is reported as a suspect, so it is
     * not typical. */
    const CaseResult *first = failed->pdata[0];
    EACH(const CaseResult, each, failed)
        first = first->standing.lag ? each : first;
    const Claim *decisive;
    claims_verdict(first->claims, &decisive);
    Claim claim = *decisive;
    g_autofree char *where = case_nodes(first->bench_case);
    claim.text = pool_printf(first->pool, "all %u nodes that ran %s failed alike%s%s: %s", nodes,
                             first->bench_case->workload->name, failed->len > 1 ? ", as on " : "",
                             failed->len > 1 ? where : "", claim.text);
    if (claim.state == CLAIM_BROKEN && !is_proven(record, first)) {
        claim.state = CLAIM_UNPROVEN;
        claim.hint = claim.hint ?: "that points to the set-up and not to a node: read its last lines";
    }
    EACH(CaseResult, each, failed) {
        replace_objections(each, claim);
        each->standing.complaint = each->standing.lag;
        each->standing.repeats_reason = each != first;
    }
}

void blame_review(const Record *record, const LikeCases *like)
{
    EACH(CaseResult, each, like->cases)
        excuse_if_starved(record, each);
    /* It is no surprise if all the nodes of a retest fail, since they were chosen for having failed. */
    guint nodes = 0;
    g_autoptr(GPtrArray) failed =
        record->suite->fleet.retest ? NULL : find_common_failure(record, like, &nodes);
    if (failed && !awaits_neighbours(record, failed))
        state_common_failure(record, failed, nodes);
}
